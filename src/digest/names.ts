import type { Digest, Name } from "./digest.js";

const MOST_NAMES = 4000;
const RECENT_HALF_LIFE = 16;
const LASTING_HALF_LIFE = 200;

// A run of word characters with a joint in it: a change of case, a digit, or a dot, slash, dash or underscore.
const CANDIDATE = /(?<![\w./~@-])[./~@-]{0,3}[A-Za-z]*?(?:[a-z][A-Z]|[\d_]|[A-Za-z][./-]\w)[\w./@-]*/g;
const FILE =
  /[\w-]\.(?:[cm]?[jt]sx?|vue|svelte|py|go|mod|rs|rb|php|java|kt|swift|scala|cs|[ch](?:pp)?|cc|sh|sql|md|mdx|rst|txt|html?|s?css|jsonl?|ya?ml|toml|ini|cfg|conf|xml|csv|lock|log|proto|tf|ipynb|pdf|png|svg)$/;
const DISTINCTIVE = /[a-z][A-Z]|[^\W_][_-]+[^\W_]|[A-Za-z]\d|\d[A-Za-z]|\d{5}/;
const RANDOM = /^(?=.*[a-z])(?=.*[A-Z])(?=(?:\D*\d){4})\w{28,}$/;

export const isFile = (text: string): boolean => text.includes("/") || FILE.test(text);
export const baseName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

/** The names in a text: paths of files whole, everything else split at its dots and slashes. */
export function namesIn(text: string, found = new Set<string>()): Set<string> {
  for (const run of new Set(text.match(CANDIDATE))) {
    if (run.length < 5 || run.length > 200) continue;
    const word = run.replace(/^-+|[./@-]+$/g, "");
    if (FILE.test(word) && !word.startsWith("//")) found.add(word);
    else {
      for (const name of word.split(/[./@~]/)) {
        if (name.length >= 5 && name.length <= 80 && DISTINCTIVE.test(name) && !RANDOM.test(name)) found.add(name);
      }
    }
  }
  return found;
}

/** How firmly a sighting ties a name to its home. */
export const TIE = { output: 0, mention: 1, seenInFile: 2, usedInFile: 3, definedInFile: 4 } as const;

export interface Sighting {
  readonly at: number;
  readonly weight: number;
  readonly home: string;
  readonly tie: number;
  readonly changed?: boolean;
}

type Tally = { -readonly [Key in keyof Name]: Name[Key] };

/** Adds up the use of names, on top of what an earlier digest knew. */
export class NameTally {
  readonly #names = new Map<string, Tally>();

  constructor(
    earlier: Digest,
    private readonly now: number,
  ) {
    const { recent, lasting } = decay(now - earlier.now);
    for (const name of earlier.names) {
      this.#names.set(name.text, { ...name, recent: name.recent * recent, lasting: name.lasting * lasting });
    }
  }

  add(texts: Iterable<string>, { at, weight, home, tie, changed }: Sighting): void {
    const { recent, lasting } = decay(this.now - at);
    for (const text of texts) {
      let name = this.#names.get(text);
      if (!name) {
        name = { text, recent: 0, lasting: 0, home, tie, changed: undefined };
        this.#names.set(text, name);
      } else if (tie > name.tie) {
        name.home = home;
        name.tie = tie;
      }
      name.recent += weight * recent;
      name.lasting += weight * lasting;
      name.changed ||= changed;
    }
  }

  /** The best names, best first. A short form of a path counts towards the one long form that ends with it. */
  best(): Name[] {
    const all = [...this.#names.values()];
    const longForms = new Map<string, Tally[]>();
    for (const name of all.filter(({ text }) => isFile(text)).sort((a, b) => b.text.length - a.text.length)) {
      const known = longForms.get(baseName(name.text)) ?? [];
      const ending = `/${name.text.replace(/^\.\//, "")}`;
      const [long, rival] = known.filter(({ text }) => text.endsWith(ending));
      if (long && !rival) {
        long.recent += name.recent;
        long.lasting += name.lasting;
        long.changed ||= name.changed;
        this.#names.delete(name.text);
      } else if (known.length < 50) longForms.set(baseName(name.text), [...known, name]);
    }
    return [...this.#names.values()]
      .map((name) => ({ name, worth: worthOf(name) }))
      .sort((a, b) => b.worth - a.worth)
      .slice(0, MOST_NAMES)
      .map(({ name }) => name);
  }
}

const decay = (age: number) => ({ recent: 2 ** (-age / RECENT_HALF_LIFE), lasting: 2 ** (-age / LASTING_HALF_LIFE) });

export const worthOf = ({ recent, lasting, changed }: Name): number => 2 * recent + lasting + (changed ? 3 : 0);
