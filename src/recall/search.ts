import type { Db, Dialect } from "../store/database.js";
import { snippetsFor } from "./snippet.js";
import { type Match, type Range, TERM_INDEX } from "./term-index.js";
import { termsOf } from "./terms.js";

export interface Found {
  readonly ref: number;
  readonly role: string;
  readonly snippet: string;
  /** Where the match is in the original's text, if that is known. */
  readonly offset: number | undefined;
}

/** So many of the newest matches are ranked, and so many bytes of them beyond the hits asked for. */
const RANKED = { matches: 100, bytes: 200_000 };
export const DEFAULT_HITS = 10;

/** Originals that hold every word of `q`: those that hold it as a phrase first, then the newest. */
export async function search(db: Db, dialect: Dialect, range: Range, q: string, limit: number): Promise<Found[]> {
  const terms = [...termsOf(q)];
  if (terms.length === 0 || range.from > range.to) return [];
  const matches = await TERM_INDEX[dialect].find(db, range, terms, Math.max(limit, RANKED.matches));
  if (matches.length === 0) return [];
  const refs = worthReading(matches, limit);
  const rows = await db
    .selectFrom("originals")
    .select(["ref", "role", "text"])
    .where("archive", "=", range.archive)
    .where("ref", "in", refs)
    // Where its statistics take an archive for small, PostgreSQL reads all of it rather than look each one up.
    .where((eb) => eb.between("ref", Math.min(...refs), Math.max(...refs)))
    .execute();
  const snippetOf = snippetsFor(q);
  return rows
    .map(({ ref, role, text }) => ({ ref, role, ...snippetOf(text.toString()) }))
    .sort((a, b) => b.score - a.score || b.ref - a.ref)
    .slice(0, limit)
    .map(({ ref, role, text, offset }) => ({ ref, role, snippet: text, offset }));
}

/** The newest, and then the shortest: in a short message the words are most likely to belong together. */
function worthReading(matches: readonly Match[], limit: number): number[] {
  const chosen = matches.slice(0, limit);
  let spare = RANKED.bytes;
  for (const match of matches.slice(limit).sort((a, b) => a.size - b.size)) {
    spare -= match.size;
    if (spare >= 0) chosen.push(match);
  }
  return chosen.map(({ ref }) => ref);
}
