import { sql } from "kysely";
import { KeepfoldError } from "../error.js";
import { readOriginal } from "../recall/archive.js";
import { search } from "../recall/search.js";
import type { Database } from "../store/database.js";
import { head } from "../transcript/cut-text.js";
import { MOST, type Place, type Source } from "./data.js";

/** An owner's originals up to the number `to`. */
export interface Reach {
  readonly owner: string;
  readonly to: number;
}

/** The part of a source that reads text, for those that keep it in the archive. */
export function archiveReader(
  database: Database,
  reachAt: (place: Place) => Promise<Reach | undefined>,
): Pick<Source, "previews" | "original" | "search"> {
  const { db, dialect } = database;
  async function rangeAt(place: Place) {
    const reach = await reachAt(place);
    const row = reach && (await db.selectFrom("archives").select("key").where("owner", "=", reach.owner).execute())[0];
    return row && { ...reach, archive: row.key, from: 0 };
  }

  return {
    async previews({ indexes, ...place }) {
      const range = await rangeAt(place);
      const refs = indexes.filter((index) => index <= (range?.to ?? -1));
      if (!range || refs.length === 0) return [];
      // Enough bytes that a character which they split lies past the preview's end.
      const start = sql<Buffer | null>`substr(text, 1, ${sql.lit(4 * MOST.preview)})`.as("start");
      const rows = await db
        .selectFrom("originals")
        .select(["ref", "role", start])
        .where("archive", "=", range.archive)
        .where("ref", "in", refs)
        .execute();
      return rows.map(({ ref, role, start }) => ({ index: ref, role, text: head(`${start ?? ""}`, MOST.preview) }));
    },

    async original({ index, offset, ...place }) {
      const reach = await reachAt(place);
      if (!reach || index > reach.to) throw new KeepfoldError("NOT_FOUND", "the text of this message is not stored");
      const { text, next } = await readOriginal(database, reach.owner, index, { offset, length: MOST.page });
      return { text, next };
    },

    async search({ q, ...place }) {
      const range = await rangeAt(place);
      const found = range ? await database.read((db) => search(db, dialect, range, q, MOST.hits)) : [];
      return found.map(({ ref, role, snippet }) => ({ index: ref, role, text: snippet }));
    },
  };
}
