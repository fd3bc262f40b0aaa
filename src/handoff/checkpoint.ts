import { z } from "zod";
import { KeepfoldError, messageOf } from "../error.js";
import { isObject } from "../transcript/json.js";
import { hashOf } from "./seal.js";

const MOST_BYTES = 1024 * 1024;

/** The worker's own durable state, or the name under which it is kept elsewhere. */
export const checkpoint = z
  .custom<object | string>(
    (value) => isObject(value) || (typeof value === "string" && value !== ""),
    "must be a JSON object, or the name of a checkpoint",
  )
  .meta({ type: ["object", "string"] });

/** Refuses what JSON would silently lose, since two states would then share a hash. */
function faithful(key: string, value: unknown): unknown {
  if (typeof value === "number" && !Number.isFinite(value)) throw new Error(`it holds ${value}`);
  if (value instanceof Map || value instanceof Set) throw new Error("it holds a Map or a Set");
  // json-canonicalize leaves the keys of such an object unsorted.
  if (key === "toJSON") throw new Error("it holds the key toJSON");
  return value;
}

/** The SHA-256 of a checkpoint as RFC 8785 JSON, which is all that a capsule holds of it. */
export function hashCheckpoint(state: object | string): string {
  try {
    const json = JSON.stringify(state, faithful);
    if (Buffer.byteLength(json) <= MOST_BYTES) return hashOf(JSON.parse(json));
  } catch (cause) {
    const why = cause instanceof RangeError ? "it is nested too deeply" : messageOf(cause).split("\n")[0];
    throw new KeepfoldError("INVALID_INPUT", `the checkpoint is not plain JSON: ${why}`, { cause });
  }
  throw new KeepfoldError("INPUT_TOO_LARGE", `the checkpoint is over the limit of ${MOST_BYTES} bytes`);
}
