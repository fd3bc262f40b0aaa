import { KeepfoldError } from "../error.js";
import { referenceTo } from "../fold/references.js";
import type { Database } from "../store/database.js";
import { readOriginal } from "./archive.js";
import { ownerOf } from "./histories.js";
import { search } from "./search.js";
import type { Extent } from "./source.js";

export interface RecallHit {
  readonly ref: string;
  readonly role: string;
  readonly snippet: string;
  /** Where in the message to read on from, or 0. */
  readonly offset: number;
}

export interface RecallPage {
  readonly ref: string;
  readonly role: string;
  readonly text: string;
  /** The offset of this message's next page. */
  readonly next: number | null;
  /** The reference of the message after it. */
  readonly following: string | null;
}

const REFERENCE = /^#?(\d{1,9})([a-z]{4})$/;
/** So much of what precedes a match is worth reading with it. */
const LEAD = 500;

/** Searches and reads by reference, within what one conversation may see. */
export class Reader {
  constructor(
    private readonly database: Database,
    private readonly extents: readonly Extent[],
  ) {}

  async search(query: string, limit: number): Promise<RecallHit[]> {
    // Branches of one conversation share messages, which have the same reference in each.
    const hits = new Map<string, RecallHit>();
    for (const extent of this.extents) {
      const range = { ...extent, from: 0 };
      const found = await this.database.read((db) => search(db, this.database.dialect, range, query, limit));
      const refs = await this.#references(
        extent,
        found.map(({ ref }) => ref),
      );
      for (const { ref: at, role, snippet, offset = 0 } of found) {
        const ref = refs.get(at);
        if (ref) hits.set(ref, { ref, role, snippet, offset: Math.max(0, offset - LEAD) });
      }
      if (hits.size >= limit) break;
    }
    return [...hits.values()].slice(0, limit);
  }

  async read(
    reference: string,
    page: { offset?: number | undefined; length?: number | undefined },
  ): Promise<RecallPage> {
    const [, number, letters] = REFERENCE.exec(reference.trim()) ?? [];
    const [at, ref] = [Number(number), `#${number}${letters}`];
    for (const extent of number ? this.extents : []) {
      const refs = await this.#references(extent, [at, at + 1]);
      if (refs.get(at) !== ref) continue;
      const original = await readOriginal(this.database, ownerOf(extent.id), at, page);
      return { ...original, ref, following: refs.get(at + 1) ?? null };
    }
    throw new KeepfoldError("NOT_FOUND", "no message of this conversation is stored under that reference");
  }

  async #references({ archive, to }: Extent, numbers: readonly number[]): Promise<Map<number, string>> {
    const visible = numbers.filter((at) => at <= to);
    if (visible.length === 0) return new Map();
    const rows = await this.database.db
      .selectFrom("prefixes")
      .select(["ref", "hash"])
      .where("archive", "=", archive)
      .where("ref", "in", visible)
      .execute();
    return new Map(rows.map(({ ref, hash }) => [ref, referenceTo(ref, hash)]));
  }
}
