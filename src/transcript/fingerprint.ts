import { hash } from "node:crypto";
import { KeepfoldError } from "../error.js";
import { asObject, isObject, type JsonObject } from "./json.js";

export const MAX_DEPTH = 200;

export function checkDepth(depth: number): void {
  if (depth > MAX_DEPTH) throw new KeepfoldError("INPUT_TOO_LARGE", `nested deeper than ${MAX_DEPTH} levels`);
}

// Clients move these from request to request without changing what the model reads.
const CACHE_MARKERS = new Set(["cache_control", "cacheControl", "cachePoint", "prompt_cache_breakpoint"]);
/** Room for the markers, and for the longer spelling of a lone text. */
const UNCOUNTED_BYTES = 128;

export interface Fingerprint {
  /** Names this message together with everything before it. */
  readonly hash: string;
  /** Characters in its content. None takes more than six bytes on the wire. */
  readonly length: number;
  /** False where a string holds half a surrogate pair, which providers reject as invalid JSON. */
  readonly wellFormed: boolean;
}

/** Hashes content, not spelling: key order, cache markers and a string against a lone text block do not count. */
export function fingerprint(raw: unknown, previousHash: string): Fingerprint {
  // A length marks the end of a string as surely as escaping does, and without reading it.
  const text = canonical(raw, (string) => `${string.length}"${string}`, 0);
  const wellFormed = text.isWellFormed();
  const chained = previousHash + (wellFormed ? text : JSON.stringify(text));
  return { hash: hash("sha256", chained, "base64url"), length: text.length + UNCOUNTED_BYTES, wellFormed };
}

/** A message's size on the wire, slightly overstated. */
export const wireBytes = (raw: unknown): number =>
  Buffer.byteLength(canonical(raw, JSON.stringify, 0)) + UNCOUNTED_BYTES;

function canonical(value: unknown, quote: (string: string) => string, depth: number): string {
  if (typeof value === "string") return quote(value);
  if (typeof value === "bigint") throw new KeepfoldError("INVALID_INPUT", "a BigInt cannot be sent as JSON");
  if (typeof value !== "object" || value === null) return JSON.stringify(value) ?? "null";
  checkDepth(depth);
  let text = "";
  if (Array.isArray(value)) {
    for (const item of value) text += `${canonical(item, quote, depth + 1)},`;
    return `[${text}]`;
  }
  if (value instanceof Uint8Array || value instanceof ArrayBuffer) {
    return quote(Buffer.from(new Uint8Array(value)).toString("base64"));
  }
  if (value instanceof URL || value instanceof Date) return quote(String(value.toJSON()));
  for (const key of Object.keys(value).sort()) {
    const item = (value as JsonObject)[key];
    const written = canonical(key === "content" ? asPlainText(withoutMarkerBlocks(item)) : item, quote, depth + 1);
    if (!isIgnored(key, item)) text += `${quote(key)}:${written},`;
  }
  return `{${text}}`;
}

const isIgnored = (key: string, item: unknown): boolean =>
  item === undefined || CACHE_MARKERS.has(key) || (key === "providerOptions" && holdsOnlyMarkers(item));

const holdsOnlyMarkers = (options: unknown): boolean =>
  Object.values(asObject(options)).every(
    (own) => isObject(own) && Object.entries(own).every(([key, item]) => item === undefined || CACHE_MARKERS.has(key)),
  );

/** Bedrock's marker is a block of its own. */
const withoutMarkerBlocks = (content: unknown): unknown =>
  Array.isArray(content) && content.some(isMarkerBlock) ? content.filter((block) => !isMarkerBlock(block)) : content;

const isMarkerBlock = (block: unknown): boolean =>
  isObject(block) && isObject(block.cachePoint) && Object.entries(block).every(([key, item]) => isIgnored(key, item));

function asPlainText(content: unknown): unknown {
  if (!Array.isArray(content) || content.length !== 1) return content;
  const block = asObject(content[0]);
  if (block.type !== "text" || typeof block.text !== "string") return content;
  return Object.keys(block).every((key) => key === "type" || key === "text" || isIgnored(key, block[key]))
    ? block.text
    : content;
}
