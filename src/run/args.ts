/** Where a command line's flags end. */
export const endOfFlags = (args: readonly string[]): number => (args.includes("--") ? args.indexOf("--") : args.length);

/** The first of these switches that is given. */
export const switchIn = (args: readonly string[], ...names: string[]): string | undefined =>
  names.find((name) => args.slice(0, endOfFlags(args)).some((arg) => arg.split("=", 1)[0] === name));

/** Takes a flag out of a command line, as `--name value`, `--name=value`, `-n value` or `-nvalue`. */
export function takeFlag(args: readonly string[], ...names: string[]): { values: string[]; rest: string[] } {
  const values: string[] = [];
  const rest: string[] = [];
  const end = endOfFlags(args);
  for (let at = 0; at < end; at++) {
    const arg = args[at] as string;
    const name = names.find((each) => arg === each || arg.startsWith(each.length === 2 ? each : `${each}=`));
    if (!name) rest.push(arg);
    else values.push(arg === name ? (args[++at] ?? "") : arg.slice(name.length).replace(/^=/, ""));
  }
  return { values, rest: [...rest, ...args.slice(end)] };
}

export const flagIn = (args: readonly string[], ...names: string[]): string | undefined =>
  takeFlag(args, ...names).values.at(-1);
