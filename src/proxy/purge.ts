import { columnFor, eraseHistory } from "../recall/histories.js";
import type { Database } from "../store/database.js";
import { CONVERSATION } from "./settings.js";

export interface Purged {
  readonly histories: number;
  readonly folds: number;
  readonly requests: number;
}

export const DAY_MS = 24 * 60 * 60 * 1000;

/** Erases what the proxy stored and has not used since `before`. What others keep in the database stays. */
export async function purge(database: Database, before: number): Promise<Purged> {
  const conversation = columnFor(CONVERSATION);
  const erased = await database.write("journal", async (db) => {
    const [folds, requests] = [
      await db.deleteFrom("folds").where("conversation", "=", conversation).where("used_at", "<", before).execute(),
      await db.deleteFrom("exchanges").where("at", "<", before).execute(),
    ];
    await db.deleteFrom("lessons").where("learned_at", "<", before).execute();
    return { folds: Number(folds[0]?.numDeletedRows), requests: Number(requests[0]?.numDeletedRows) };
  });
  const histories = await database.db
    .selectFrom("histories")
    .select("id")
    .where("conversation", "=", conversation)
    .where("updated_at", "<", before)
    .execute();
  for (const { id } of histories) await eraseHistory(database, id);
  if (histories.length + erased.folds + erased.requests > 0) await database.scrub();
  return { ...erased, histories: histories.length };
}
