import { isObject, type JsonObject, type Path } from "../transcript/json.js";

/** Puts a value at a path of a wire message. Undefined removes what is there. */
export interface Edit {
  readonly path: Path;
  readonly value?: unknown;
}

export const valueAt = (root: unknown, path: Path): unknown =>
  path.reduce((value, key) => (value as JsonObject)[key], root);

/** Applies edits at once, all paths referring to the original. Only what lies on a path is copied. */
export function applyEdits(value: unknown, edits: readonly Edit[], depth = 0): unknown {
  if (edits.length === 0) return value;
  const here = edits.findLast(({ path }) => path.length === depth);
  if (here) return here.value;
  const byKey = new Map<unknown, Edit[]>();
  for (const edit of edits) {
    const key = edit.path[depth];
    if (!byKey.get(key)?.push(edit)) byKey.set(key, [edit]);
  }
  const edited = (item: unknown, key: string | number) => applyEdits(item, byKey.get(key) ?? [], depth + 1);
  if (Array.isArray(value)) return value.map(edited).filter((item) => item !== undefined);
  const entries = Object.entries(value as JsonObject).map(([key, item]) => [key, edited(item, key)] as const);
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
}

/** Replaces each half of a split character with U+FFFD. */
export function toWellFormed(value: unknown): unknown {
  if (typeof value === "string") return value.toWellFormed();
  if (Array.isArray(value)) return value.map(toWellFormed);
  if (!isObject(value) || value instanceof URL || value instanceof ArrayBuffer || ArrayBuffer.isView(value))
    return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key.toWellFormed(), toWellFormed(item)]));
}
