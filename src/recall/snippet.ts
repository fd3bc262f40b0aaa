import { head, tail } from "../transcript/cut-text.js";
import { withoutEscapes, wordsOf } from "./terms.js";

export interface Snippet {
  readonly text: string;
  /** Higher where it shows more of the query, and highest for the query as it was written. */
  readonly score: number;
  /** Where in the original it is, if that is known exactly. */
  readonly offset: number | undefined;
}

const BEFORE = 80;
const AFTER = 200;
const MOST_PLACES = 16;

/** Words hold only letters, digits and marks, so none needs escaping. */
export function snippetsFor(query: string): (text: string) => Snippet {
  const words = wordsOf(query).slice(0, 32);
  const phrase = words.join("[^\\p{L}\\p{N}]{0,4}");
  const phrases = [`(?<![a-z\\d])${phrase}(?![a-z\\d])`, phrase].map((source) => new RegExp(source, "iu"));
  const each = [...new Set(words)].map((word) => new RegExp(word, "iu"));

  function find(text: string): Snippet | undefined {
    for (const pattern of phrases) {
      const offset = text.search(pattern);
      if (offset >= 0) return { text: around(text, offset), score: each.length + 1, offset };
    }
    const places = each.slice(0, MOST_PLACES).map((word) => text.search(word));
    const snippets = places.flatMap((offset) => {
      const shown = around(text, offset);
      return offset < 0 ? [] : { text: shown, score: each.filter((word) => word.test(shown)).length, offset };
    });
    return snippets.sort((a, b) => b.score - a.score)[0];
  }

  return (text) =>
    find(text) ?? {
      ...(find(withoutEscapes(text).normalize("NFKC")) ?? { text: around(text, 0), score: 0 }),
      offset: undefined,
    };
}

function around(text: string, offset: number): string {
  const before = tail(text.slice(0, offset), BEFORE);
  const after = head(text.slice(offset), AFTER);
  const shown = `${before.length < offset ? "…" : ""}${before}${after}${offset + after.length < text.length ? "…" : ""}`;
  return shown.replace(/[\s\p{Cc}]+/gu, " ").toWellFormed();
}
