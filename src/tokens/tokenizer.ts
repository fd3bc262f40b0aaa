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
  return (text) => countTokens(text, AS_TEXT);
}
