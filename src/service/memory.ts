import type { Db } from "../store/database.js";

export interface MemoryFold {
  readonly text: string;
  readonly tokens: number;
  /** The compactor's own. */
  readonly state?: unknown;
}

export interface Memory {
  readonly version: number;
  readonly fold: MemoryFold | null;
}

export async function memoryOf(db: Db, scope: string): Promise<Memory> {
  const row = await db.selectFrom("memories").select(["version", "fold"]).where("scope", "=", scope).executeTakeFirst();
  return { version: row?.version ?? 1, fold: JSON.parse(row?.fold ?? "null") };
}

export async function versionOf(db: Db, scope: string): Promise<number> {
  return (
    (await db.selectFrom("memories").select("version").where("scope", "=", scope).executeTakeFirst())?.version ?? 1
  );
}

/** Only under the scope's lock. */
export async function putMemory(db: Db, scope: string, { version, fold }: Memory): Promise<void> {
  const values = { version, fold: fold && JSON.stringify(fold) };
  await db
    .insertInto("memories")
    .values({ scope, ...values })
    .onConflict((conflict) => conflict.column("scope").doUpdateSet(values))
    .execute();
}
