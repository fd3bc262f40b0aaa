import { sql } from "kysely";
import { HANDLE_LENGTH } from "../fold/references.js";
import type { Extent } from "../recall/source.js";
import type { Db } from "../store/database.js";

/** The history up to the message that a handle was made from. What follows may be another conversation's. */
export function openedBy(db: Db, handle: string): Promise<Extent[]> {
  return db
    .selectFrom("prefixes")
    .innerJoin("histories", "histories.archive", "prefixes.archive")
    .select(["id", "histories.archive", "ref as to"])
    .where(sql<string>`substr(hash, 1, ${sql.lit(HANDLE_LENGTH)})`, "=", handle)
    .limit(1)
    .execute();
}

/** Every stored history, newest first. */
export async function everything(db: Db): Promise<Extent[]> {
  const all = db.selectFrom("histories").select(["id", "archive", "messages"]).orderBy("updated_at", "desc");
  return (await all.execute()).map(({ id, archive, messages }) => ({ id, archive, to: messages - 1 }));
}
