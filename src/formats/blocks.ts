import { KeepfoldError } from "../error.js";
import { checkDepth } from "../transcript/fingerprint.js";
import { asArray, asBase64, asObject, asString, isObject, type JsonObject, type Path } from "../transcript/json.js";
import type { Message, OpaquePart, Part, Role, Slot, TextPart } from "../transcript/message.js";

// What the formats' readers share.

export const textBlock = (text: string): JsonObject => ({ type: "text", text });

export const text = (value: unknown, block: Path, path: Path): TextPart => ({
  kind: "text",
  text: asString(value),
  block,
  slot: { path },
});

export const blank = (block: Path): OpaquePart => ({ kind: "opaque", text: "", meaning: "blank", block });

export const textOrBlank = (value: unknown, block: Path, path: Path): Part =>
  /\S/.test(asString(value)) ? text(value, block, path) : blank(block);

/** For formats that take a blank text beside other content: a message of nothing else has no content. */
export const unlessBlank = (parts: Part[]): Part[] =>
  parts.every((part) => part.kind === "text" && !/\S/.test(part.text)) ? [] : parts;

export const json = (value: unknown): string => (typeof value === "string" ? value : (JSON.stringify(value) ?? "{}"));

/** Arguments go back as they came: as text, or as the value that the text spells. */
export const argumentsSlot = (value: unknown, path: Path): Slot => ({
  path,
  encode: typeof value === "string" ? String : JSON.parse,
});

const SEALED = /encrypted|signature/i;
const BASE64_START = /^(?:data:[^,]{0,100},)?[\w+/-]{1000}/;

/** Reads an unknown block by its JSON, setting ciphertext and encoded data apart so that they never count as text. */
export function opaque(value: unknown, block: Path, meaning?: OpaquePart["meaning"]): OpaquePart {
  let sealed = 0;
  const visible = JSON.stringify(value, function (key, given) {
    if (key === "cache_control") return undefined;
    const item = asBase64.call(this, key, given);
    if (typeof item !== "string" || !(SEALED.test(key) || BASE64_START.test(item))) return item;
    sealed += item.length;
    return "";
  });
  return { kind: "opaque", text: visible ?? "", sealed, meaning, block };
}

type ReadBlock = (block: JsonObject, path: Path) => Part | Part[];

/** Reads content that is a string, a list of blocks, or absent. */
export function readContent(content: unknown, path: Path, readBlock: ReadBlock): Part[] {
  if (typeof content === "string") return /\S/.test(content) ? [text(content, path, path)] : [];
  if (content === undefined || content === null) return [];
  if (!Array.isArray(content)) throw new KeepfoldError("INVALID_INPUT", `${path.join(".")} must be a string or a list`);
  return content.flatMap((block, index) => {
    if (isObject(block)) return readBlock(block, [...path, index]);
    throw new KeepfoldError("INVALID_INPUT", `${path.join(".")}[${index}] must be an object`);
  });
}

const ROLES = new Map<unknown, Role>([
  ["system", "system"],
  ["developer", "system"],
  ["user", "user"],
  ["human", "user"],
  ["assistant", "assistant"],
  ["ai", "assistant"],
  ["model", "assistant"],
  ["tool", "tool"],
  ["function", "tool"],
]);

export function message(wireRole: unknown, parts: Part[]): Message {
  if (typeof wireRole !== "string") throw new KeepfoldError("INVALID_INPUT", "it has no role");
  const role = ROLES.get(wireRole.trim().toLowerCase());
  if (!role) return { role: "user", parts, foreign: true };
  return { role: role === "user" && parts.some((part) => part.kind === "result") ? "tool" : role, parts };
}

/** Joins contents as blocks, which leaves each block's own fields in place. */
export function joinBlocks(first: JsonObject, second: JsonObject, toBlock = textBlock): JsonObject {
  const blocks = ({ content }: JsonObject) => (typeof content === "string" ? [toBlock(content)] : asArray(content));
  return { ...first, ...second, content: [...blocks(first), ...blocks(second)] };
}

/** Joins two strings as a string, since not every compatible server takes blocks. */
export function joinContents(first: JsonObject, second: JsonObject, toBlock = textBlock): JsonObject {
  return typeof first.content === "string" && typeof second.content === "string"
    ? { ...first, ...second, content: `${first.content}\n\n${second.content}` }
    : joinBlocks(first, second, toBlock);
}

export const hasBlock = ({ content }: JsonObject, test: (block: JsonObject) => boolean): boolean =>
  Array.isArray(content) && content.some((block) => test(asObject(block)));

/** The texts in a system prompt, whether it is a string, a message, blocks or parts. */
export function textsIn(value: unknown, depth = 0): string[] {
  checkDepth(depth);
  if (typeof value === "string") return [value];
  if (Array.isArray(value)) return value.flatMap((item) => textsIn(item, depth + 1));
  return isObject(value) ? textsIn(value.text ?? value.content ?? value.parts, depth + 1) : [];
}
