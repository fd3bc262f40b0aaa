export type JsonObject = Record<string, unknown>;
/** Keys from a message down to a value inside it; empty for the message itself. */
export type Path = readonly (string | number)[];

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

// Lenient readers: wire data has optional and foreign fields everywhere, and a missing one reads as empty.
export const asObject = (value: unknown): JsonObject => (isObject(value) ? value : {});
export const asArray = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const asString = (value: unknown): string => (typeof value === "string" ? value : "");
export const asNumber = (value: unknown): number | undefined =>
  typeof value === "number" && Number.isFinite(value) ? value : undefined;

/** The parsed value, or undefined where the text is not JSON. */
export function tryParse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A replacer for `JSON.stringify`. The AI SDK takes files as bytes or as base64, and only the second survives JSON. */
export function asBase64(this: JsonObject, key: string, value: unknown): unknown {
  const given = this[key];
  const isBytes = given instanceof Uint8Array || given instanceof ArrayBuffer;
  return isBytes ? Buffer.from(new Uint8Array(given)).toString("base64") : value;
}
