const FUNCTION_WORDS = new Set(
  `the and for are but not you all can has had was our out its now let get got use see way any may did too yes
   that this with from have what when then them they your please also just only want need does will would there here
   into about some like thing more were been before after should could which while where their than these those very
   never always must make sure don doesn didn isn`.split(/\s+/),
);

const TERM = /[\p{sc=Han}\p{sc=Katakana}\p{sc=Hangul}ー]+|[\w\u00c0-\u06ff]+/gu;

/** The words that carry meaning, cut to their stems. Scripts without spaces give pairs of characters. */
export function termsOf(text: string): string[] {
  const terms: string[] = [];
  for (const word of text.replace(/(?<=\d),(?=\d{3})/g, "").match(TERM) ?? []) {
    if (word.charCodeAt(0) > 0x6ff) {
      for (let at = 0; at < word.length - 1; at++) terms.push(word.slice(at, at + 2));
    } else if (/[\d_]|[a-z][A-Z]/.test(word)) terms.push(word);
    else if (word.length > 2 && !FUNCTION_WORDS.has(word.toLowerCase()))
      terms.push(word.toLowerCase().replace(/(?<=...)(?:ing|ed|es|e|s)$/, ""));
  }
  return terms;
}

/** Tells how much a text would add to those already taken. */
export class Coverage {
  readonly #frequency = new Map<string, number>();
  readonly #covered = new Set<string>();

  constructor(texts: Iterable<string>) {
    for (const text of texts) {
      for (const term of new Set(termsOf(text))) this.#frequency.set(term, (this.#frequency.get(term) ?? 0) + 1);
    }
  }

  cover(text: string): void {
    let previous = "";
    for (const term of termsOf(text)) {
      this.#covered.add(term).add(`${previous} ${term}`);
      previous = term;
    }
  }

  /** From 0 to 1: highest for text that is dense with the conversation's own terms, in combinations not yet taken. */
  gain(text: string, isAuthored: boolean): number {
    let sum = 0;
    let previous = "";
    for (const term of termsOf(text)) {
      // A figure in output matters if the agent went on to use it.
      const recurs = (this.#frequency.get(term) ?? 0) > (isAuthored ? 1 : 0);
      const topical = /[\dA-Z_]/.test(term) ? (recurs || isAuthored ? 1.6 : 0.7) : recurs ? 1 : 0.6;
      sum += topical * (!this.#covered.has(term) ? 1 : this.#covered.has(`${previous} ${term}`) ? 0.1 : 0.65);
      previous = term;
    }
    // Good prose has a term in about every eleven bytes.
    return Math.min(1, (11 * sum) / (Buffer.byteLength(text) + 20));
  }
}
