import { head } from "../transcript/cut-text.js";

export type CountTokens = (text: string) => number;

// Each vocabulary takes some 150 ms to load, so none is loaded before it is needed.
const ENCODINGS = {
  o200k: () => import("gpt-tokenizer/encoding/o200k_base"),
  cl100k: () => import("gpt-tokenizer/encoding/cl100k_base"),
};

export type TokenizerName = keyof typeof ENCODINGS;
export const TOKENIZERS = Object.keys(ENCODINGS) as TokenizerName[];

// `<|endoftext|>` in a transcript is text like any other.
const AS_TEXT = { disallowedSpecial: new Set<string>() };

export async function loadTokenizer(name: TokenizerName): Promise<CountTokens> {
  const { countTokens } = await ENCODINGS[name]();
  const count: CountTokens = (text) => countTokens(text, AS_TEXT);
  return (text) => (text.length > LONG_TEXT ? countInSlices(text, count) : count(text));
}

const LONG_TEXT = 100_000;
const SLICE = 8000;
/** The end of a word or a number, which no token of either vocabulary reaches across. */
const SEAM = /\p{L}(?=[^\p{L}\p{M}'])|\p{N}(?=\P{N})/u;

/**
 * An unbroken run costs the tokenizer some 70 bytes a character, and millions overflow its stack. The count stays exact
 * where there are seams. A run without one is cut anyway, with a token added to be safe.
 */
function countInSlices(text: string, count: CountTokens): number {
  let tokens = 0;
  let rest = text;
  while (rest.length > 2 * SLICE) {
    const most = head(rest, 2 * SLICE);
    const seam = SEAM.exec(most.slice(SLICE));
    const slice = seam ? most.slice(0, SLICE + seam.index + seam[0].length) : most;
    tokens += count(slice) + (seam ? 0 : 1);
    rest = rest.slice(slice.length);
  }
  return tokens + count(rest);
}
