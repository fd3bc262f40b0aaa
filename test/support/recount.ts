import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { listOf } from "./conversation.js";

export const tokensIn = (text: string) => countTokens(text, { disallowedSpecial: new Set() });

const TEXT = /^(?:text|content|thinking|reasoning_content|arguments|output|error|value|name|system|instructions)$/;
const ARGUMENTS = /^(?:input|args|tools)$/;
const MESSAGE_FRAMING = 3;

function visible(value: unknown, key = ""): number {
  if (typeof value === "string") return TEXT.test(key) ? tokensIn(value) : 0;
  if (typeof value !== "object" || value === null) return 0;
  if (ARGUMENTS.test(key)) return tokensIn(JSON.stringify(value));
  return Object.entries(value).reduce((sum, [name, child]) => sum + visible(child, name), 0);
}

/** The o200k tokens of the text that a model reads in a body or bare list. It shares no code with the product. */
export function recount(request: object) {
  const list = listOf(request);
  const fields = Array.isArray(request) ? [] : Object.entries(request).filter(([, value]) => value !== list);
  return visible(Object.fromEntries(fields)) + visible(list) + MESSAGE_FRAMING * list.length;
}
