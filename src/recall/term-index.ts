import { sql } from "kysely";
import type { Db, Dialect } from "../store/database.js";

/** References from `from` to `to`, both included. */
export interface Range {
  readonly archive: number;
  readonly from: number;
  readonly to: number;
}

export interface Match {
  readonly ref: number;
  readonly size: number;
}

interface TermIndex {
  /** The value of the `terms` column. */
  column(archive: number, ref: number, terms: readonly string[]): string | string[];
  /** The newest originals that hold every term. Runs inside a transaction. */
  find(db: Db, range: Range, terms: readonly string[], limit: number): Promise<Match[]>;
}

/** Each archive has terms of its own, so what others hold can neither slow its searches nor show in them. */
const own = (prefix: number | string, terms: readonly string[]) => terms.map((term) => `${prefix}_${term}`);

const sqlite: TermIndex = {
  column: (archive, _ref, terms) => own(archive, terms).join(" "),
  async find(db, { archive, from, to }, terms, limit) {
    const query = `"${own(archive, terms).join('" "')}"`;
    const id = (ref: number) => (BigInt(archive) << 32n) + BigInt(ref);
    const { rows } = await sql<Match>`
      select ref, size from (
        select rowid as id from original_terms
        where original_terms match ${query} and rowid between ${id(from)} and ${id(to)}
        order by rowid desc limit ${limit}
      ) cross join originals on archive = ${archive} and ref = (id & 0xffffffff)
      order by ref desc`.execute(db);
    return rows;
  },
};

/** GIN cannot stop at the newest matches. So each block of rows has its own terms, and the newest is searched first. */
const BLOCK = 1024;
const blockOf = (ref: number) => Math.floor(ref / BLOCK);

const postgres: TermIndex = {
  column: (archive, ref, terms) => own(`${archive}_${blockOf(ref)}`, terms),
  async find(db, { archive, from, to }, terms, limit) {
    // The planner does not count the cost of unpacking long lists of terms, and would read the table instead.
    await sql`set local enable_seqscan = off; set local jit = off`.execute(db);
    const { rows } = await sql<Match>`
      select ref, size from generate_series(${blockOf(to)}::integer, ${blockOf(from)}::integer, -1) as block, lateral (
        select ref, size from originals
        where terms @> array(select ${`${archive}_`}::text || block || '_' || term from unnest(${terms}::text[]) as term)
          and ref + 0 between ${from} and ${to}
        order by ref desc limit ${limit}
      ) as newest limit ${limit}`.execute(db);
    return rows;
  },
};

export const TERM_INDEX: Record<Dialect, TermIndex> = { sqlite, postgres };
