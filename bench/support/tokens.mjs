// Exact o200k counts of Chat Completions messages, in code that the product does not share.
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { sum } from "./time.mjs";

/** The tokenizer remembers words. After this, nobody has met the text before. */
export { clearMergeCache as forgetWords } from "gpt-tokenizer/encoding/o200k_base";

const AS_TEXT = { disallowedSpecial: new Set() };
const FRAMING = 3;

export const tokensIn = (text) => countTokens(text, AS_TEXT);

/** `compute` with a memory of its results. */
export function remembering(compute, known = new Map()) {
  return (key) => known.get(key) ?? known.set(key, compute(key)).get(key);
}

export const textsOf = ({ content, tool_calls = [] }) => [
  ...(Array.isArray(content) ? content.map(({ text }) => text) : [content ?? ""]),
  ...tool_calls.flatMap((call) => [call.function.name, call.function.arguments]),
];

export const tokenise = (messages, count = tokensIn) =>
  sum(messages.flatMap(textsOf).map((text) => count(text))) + FRAMING * messages.length;

const knownTokens = remembering(tokensIn);

/** For counts outside what is timed. */
export const sizeOf = (messages) => tokenise(messages, knownTokens);
