import type { Db } from "../store/database.js";
import { messagesOf, turnsAfter } from "./batch.js";

const MOST_BYTES = 16_000_000;

/** Up to `limit` turns of the record, or fewer where they are large. */
export async function pageOfTurns(db: Db, session: number, after: number, limit: number) {
  const sizes = await turnsAfter(db, session, after)
    .clearSelect()
    .select((eb) => eb.fn<number>("octet_length", ["messages"]).as("bytes"))
    .limit(limit + 1)
    .execute();
  let taken = 0;
  let total = 0;
  for (const { bytes } of sizes.slice(0, limit)) {
    total += bytes;
    if (taken > 0 && total > MOST_BYTES) break;
    taken++;
  }
  const rows = await turnsAfter(db, session, after).limit(taken).execute();
  return {
    turns: rows.map((row) => ({
      seq: row.seq,
      messages: messagesOf(row),
      createdAt: new Date(row.createdAt).toISOString(),
    })),
    next: sizes.length > taken ? after + taken : null,
  };
}
