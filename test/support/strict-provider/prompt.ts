import { createHash } from "node:crypto";
import type { Block } from "./types.js";

const PIECE =
  /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]|[ ._]?(?:\p{Lu}?\p{Ll}{1,10}|\p{L}{1,4})|\d{1,3}| ?[^\s\p{L}\d]{1,3}\n*|\s+/gu;
const UNCOUNTED = new Set([
  "type",
  "role",
  "id",
  "signature",
  "encrypted_content",
  "thoughtSignature",
  "cache_control",
]);
const FRAMING = 3;
const MEDIA = 1000;

const digest = (text: string) => createHash("sha256").update(text).digest("base64url").slice(0, 22);

/** A tokenizer with no vocabulary: short words, digits in threes and runs of punctuation. Near o200k on English. */
export const countText = (text: string) => text.match(PIECE)?.length ?? 0;

function countValue(value: unknown): number {
  if (typeof value === "string") return value.startsWith("data:") ? MEDIA : countText(value);
  if (typeof value !== "object" || value === null) return 1;
  if ("data" in value && ("media_type" in value || "mimeType" in value)) return MEDIA;
  return Object.entries(value).reduce((sum, [key, child]) => sum + (UNCOUNTED.has(key) ? 0 : countValue(child)), 0);
}

const countBlock = ({ section, node }: Block) =>
  FRAMING + (section === "tools" ? countText(canonical(node)) : countValue(node));

/** JSON without what a provider does not see: key order, cache markers, and whether lone text came as a string. */
function canonical(value: unknown): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  const fields = Object.entries(value)
    .filter(([key]) => key !== "cache_control")
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, child]) => [
      key,
      key === "content" && typeof child === "string" ? [{ type: "text", text: child }] : child,
    ]);
  return `{${fields.map(([key, child]) => `${key}:${canonical(child)}`)}}`;
}

const hashes = new WeakMap<object, string>();
function hashOf({ section, node }: Block) {
  if (!hashes.has(node)) hashes.set(node, digest(section + canonical(node)));
  return hashes.get(node) as string;
}

export const extend = (prefix: string, block: Block) => digest(prefix + hashOf(block));

/** Each block with the hash and the size of the prompt up to and including it. */
export type Measured = Block & { prefix: string; tokens: number };

export function createMeter() {
  const counts = new Map<string, number>();
  return (blocks: Block[], ratio: number): Measured[] => {
    let [prefix, pieces] = ["", 0];
    return blocks.map((block) => {
      const hash = hashOf(block);
      if (!counts.has(hash)) counts.set(hash, countBlock(block));
      pieces += counts.get(hash) ?? 0;
      prefix = extend(prefix, block);
      return { ...block, prefix, tokens: Math.ceil(pieces * ratio) };
    });
  };
}
