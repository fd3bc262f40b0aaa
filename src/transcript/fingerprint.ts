import { createHash } from "node:crypto";
import { KeepfoldError } from "../error.js";
import { asObject, isObject, type JsonObject } from "./json.js";

export const MAX_DEPTH = 200;

export function checkDepth(depth: number): void {
  if (depth > MAX_DEPTH) throw new KeepfoldError("INPUT_TOO_LARGE", `nested deeper than ${MAX_DEPTH} levels`);
}

// Clients move these from request to request without changing what the model reads.
const CACHE_MARKERS = new Set(["cache_control", "cacheControl", "cachePoint", "prompt_cache_breakpoint"]);
const MARKER_BYTES = 64;

export interface Fingerprint {
  /** Names this message together with everything before it. */
  readonly hash: string;
  /** Size on the wire, slightly overstated. */
  readonly bytes: number;
  /** False where a string holds half a surrogate pair, which providers reject as invalid JSON. */
  readonly wellFormed: boolean;
}

/** Hashes content, not spelling: key order, cache markers and a string against a lone text block do not count. */
export function fingerprint(raw: unknown, previousHash: string): Fingerprint {
  let wellFormed = true;
  let ignored = 0;

  function canonical(value: unknown, depth: number): unknown {
    if (typeof value === "string") wellFormed &&= value.isWellFormed();
    if (typeof value === "bigint") throw new KeepfoldError("INVALID_INPUT", "a BigInt cannot be sent as JSON");
    if (typeof value !== "object" || value === null) return value;
    checkDepth(depth);
    if (Array.isArray(value)) return value.map((item) => canonical(item, depth + 1));
    if (value instanceof Uint8Array || value instanceof ArrayBuffer) {
      return Buffer.from(new Uint8Array(value)).toString("base64");
    }
    if (value instanceof URL || value instanceof Date) return value.toJSON();
    const sorted: JsonObject = Object.create(null);
    for (const key of Object.keys(value).sort()) {
      const item = canonical((value as JsonObject)[key], depth + 1);
      if (CACHE_MARKERS.has(key) || (key === "providerOptions" && isHollow(item))) ignored++;
      else if (item !== undefined) sorted[key] = key === "content" ? asPlainText(item) : item;
    }
    return sorted;
  }

  const json = JSON.stringify(canonical(raw, 0)) ?? "null";
  const hash = createHash("sha256").update(previousHash).update(json).digest("base64url");
  return { hash, bytes: Buffer.byteLength(json) + MARKER_BYTES * (ignored + 1), wellFormed };
}

const isHollow = (value: unknown): boolean => isObject(value) && Object.values(value).every(isHollow);

function asPlainText(content: unknown): unknown {
  if (!Array.isArray(content) || content.length !== 1) return content;
  const block = asObject(content[0]);
  return block.type === "text" && Object.keys(block).length === 2 ? (block.text ?? content) : content;
}
