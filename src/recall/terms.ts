import { head } from "../transcript/cut-text.js";

// Text is split into terms here and not by the database, so that both databases find the same and see no syntax.

/** Scripts that put no space after a word. Each character counts as one. */
const UNSPACED = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar"]
  .map((script) => `\\p{sc=${script}}`)
  .join("");
const WORD = new RegExp(`[${UNSPACED}ー]|\\p{Emoji_Presentation}|[[\\p{L}\\p{N}\\p{M}]--[${UNSPACED}ー]]{1,256}`, "gv");
/** What ties two words into one name, as in a path, an identifier or a version. */
const JOINER = /^[-_./\\:@]{0,3}$/;
const HUMP = /(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})/u;
const LONGEST_WORD = 128;
/** The lengths to which commit ids are commonly shortened. */
const SHORT_IDS = [7, 8, 10, 12];

/** Lower case by way of upper case, so that a word's forms of ß and sigma agree. */
const termOf = (word: string) => head(word.toUpperCase().toLowerCase(), LONGEST_WORD);

export const wordsOf = (text: string): string[] => text.normalize("NFKC").match(WORD) ?? [];

/** Each word, and each pair of joined words. The pairs make `user_id` or 東京 match as a whole. */
export function termsOf(text: string, variants?: (word: string) => readonly string[]): Set<string> {
  const normal = text.normalize("NFKC");
  const terms = new Set<string>();
  const known = new Map<string, string>();
  let previous = "";
  let end = 0;
  for (const { 0: word, index } of normal.matchAll(WORD)) {
    let term = known.get(word);
    if (term === undefined) {
      term = termOf(word);
      known.set(word, term);
      terms.add(term);
      for (const variant of variants?.(word) ?? []) terms.add(termOf(variant));
    }
    if (previous && JOINER.test(normal.slice(end, index))) terms.add(`${previous}_${term}`);
    previous = term;
    end = index + word.length;
  }
  return terms;
}

const variantsOf = (word: string): string[] =>
  /^[\da-f]{32,}$/.test(word) ? SHORT_IDS.map((length) => word.slice(0, length)) : word.split(HUMP);

/** Arguments and results are often JSON, where an escape hides the word that it starts or spells. */
export const withoutEscapes = (text: string): string =>
  // A run at a time, and bounded: the matcher holds all of its matches at once, and a stack as deep as a run is long.
  text.replace(/(?:\\(?:u[\da-fA-F]{4}|[nrt\\/])){1,1000}/g, (run) => JSON.parse(`"${run}"`).replace(/[\n\r\t]/g, " "));

/** Every term by which a text can be found. */
export function indexTerms(text: string): string[] {
  const plain = withoutEscapes(text);
  return [...termsOf(plain === text ? text : `${text}\n${plain}`, variantsOf)];
}
