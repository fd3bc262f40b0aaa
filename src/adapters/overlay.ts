/** The object as it is, of its own class, with some members replaced. */
export function overlay<Target extends object>(target: Target, members: Partial<Target>): Target {
  return new Proxy(target, {
    get(_, key) {
      const value = Reflect.get(Object.hasOwn(members, key) ? members : target, key);
      // Private fields are out of a proxy's reach.
      return typeof value === "function" && key !== "constructor" ? value.bind(target) : value;
    },
  });
}
