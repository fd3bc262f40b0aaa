import type { Digest, Name } from "./digest.js";

const MOST_NAMES = 3000;
const RECENT_HALF_LIFE = 10;
const LASTING_HALF_LIFE = 100;

// A run of word characters with a joint in it: a change of case, a digit, or a dot, slash, dash or underscore.
const CANDIDATE = /(?<![\w./~@-])[./~@-]{0,3}[A-Za-z]*?(?:[a-z][A-Z]|[\d_]|[A-Za-z][./-]\w)[\w./@-]*/g;
const FILE =
  /[\w-]\.(?:[cm]?[jt]sx?|vue|svelte|py|go|mod|rs|rb|php|java|kt|swift|scala|cs|[ch](?:pp)?|cc|sh|sql|md|mdx|rst|txt|html?|s?css|jsonl?|ya?ml|toml|ini|cfg|conf|xml|csv|lock|log|proto|tf|ipynb|pdf|png|svg)$/;
const DISTINCTIVE = /[a-z][A-Z]|[^\W_][_-]+[^\W_]|[A-Za-z]\d|\d[A-Za-z]|\d{5}/;
const RANDOM = /^(?=.*[a-z])(?=.*[A-Z])(?=(?:\D*\d){4})\w{28,}$/;

const ESCAPE = /\\(?:[nt]|u\w{4})/g;
const PUNCTUATED = /[./@~-]/;

const isDistinctive = (word: string): boolean =>
  word.length >= 5 && word.length <= 80 && DISTINCTIVE.test(word) && (word.length < 28 || !RANDOM.test(word));

export const isFile = (text: string): boolean => text.includes("/") || FILE.test(text);
export const baseName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

export const isShortFor = (short: string, long: string): boolean =>
  long.endsWith(`/${short.replace(/^(?:\.{1,2}\/)+/, "")}`);

/** The names in a text: paths of files whole, everything else split at its dots and slashes. */
export function namesIn(text: string, found = new Set<string>()): Set<string> {
  for (const run of (text.includes("\\") ? text.replace(ESCAPE, " ") : text).match(CANDIDATE) ?? []) {
    if (run.length < 5 || run.length > 200 || found.has(run)) continue;
    const word = PUNCTUATED.test(run) ? run.replace(/^-+|[./@-]+$/g, "") : undefined;
    if (word && FILE.test(word) && !word.startsWith("//")) found.add(word.replace(/^[ab]\//, ""));
    else for (const name of word?.split(/[./@~]/) ?? [run]) if (isDistinctive(name)) found.add(name);
  }
  return found;
}

/** How firmly a sighting ties a name to its home. */
export const TIE = { output: 0, mention: 1, seenInFile: 2, usedInFile: 3, definedInFile: 4 } as const;

/**
 * What one sighting says about a name being needed again, soon and in the long run. A name that the agent typed
 * says far more than one it was shown. Rounded from a logistic fit on recorded sessions.
 */
const USES = {
  command: [3.3, 0.6],
  search: [3.3, 0.25],
  argument: [1.5, 1.5],
  edit: [2.1, 0.25],
  documentEdit: [0.15, 0.6],
  assistant: [0.9, 0.2],
  reasoning: [0.9, 0.02],
  user: [0.2, 0.3],
  instruction: [0.2, 0.9],
  definition: [0.2, 0.02],
  file: [0.15, 0.1],
  fileContent: [0.4, 0.17],
  commandOutput: [0.12, 0.05],
  output: [0.1, 0.15],
} as const;

export type Use = keyof typeof USES;

export interface Sighting {
  readonly at: number;
  readonly use: Use;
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

  add(texts: ReadonlySet<string>, { at, use, home, tie, changed }: Sighting): void {
    const faded = decay(this.now - at);
    const crowd = 1 + texts.size / 200;
    const [recent, lasting] = [(USES[use][0] * faded.recent) / crowd, (USES[use][1] * faded.lasting) / crowd];
    for (const text of texts) {
      let name = this.#names.get(text);
      if (!name) {
        name = { text, recent: 0, lasting: 0, home, tie, changed: undefined };
        this.#names.set(text, name);
      } else if (tie > name.tie || (changed && !name.changed)) {
        name.home = home;
        name.tie = tie;
      }
      name.recent += recent;
      name.lasting += lasting;
      name.changed ||= changed;
    }
  }

  /** The best names, best first. A short form of a path counts towards the likeliest long form that ends with it. */
  best(): Name[] {
    const all = [...this.#names.values()];
    const longForms = new Map<string, Tally[]>();
    for (const name of all.filter(({ text }) => isFile(text)).sort((a, b) => b.text.length - a.text.length)) {
      const known = longForms.get(baseName(name.text)) ?? [];
      const [long, rival] = known
        .filter(({ text }) => isShortFor(name.text, text))
        .sort((a, b) => worthOf(b) - worthOf(a));
      if (long && !(rival && name.changed)) {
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

/** In proportion to the chance that the name is needed again. Files come back most, numbers and hashes least. */
export function worthOf({ text, recent, lasting, tie, changed }: Name): number {
  const use = (recent + lasting) ** 0.75;
  if (isFile(text)) return (tie === TIE.output ? 1.2 : 2.2) * use + (changed ? 3 : 0);
  // Timestamps and sizes, unless someone spoke of them.
  if (/^[\dT-]+$/.test(text) && tie !== TIE.mention && tie < TIE.usedInFile) return use / 5;
  return use * (/\d/.test(text) ? 0.65 : 1) * (tie === TIE.output ? 0.6 : 1) + (changed ? 0.4 : 0);
}
