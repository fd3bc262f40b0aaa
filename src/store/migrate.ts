import { sql } from "kysely";
import { KeepfoldError } from "../error.js";
import type { Database, Db, Dialect } from "./database.js";
import { service } from "./migrations/0001-service.js";
import { recall } from "./migrations/0002-recall.js";
import { proxy } from "./migrations/0003-proxy.js";
import { handoff } from "./migrations/0004-handoff.js";

/** In order. A released migration never changes. */
const MIGRATIONS: readonly ((dialect: Dialect) => string[])[] = [service, recall, proxy, handoff];

async function versionOf(db: Db): Promise<number> {
  const { rows } = await sql<{ version: number | null }>`select max(version) as version from keepfold_schema`.execute(
    db,
  );
  return rows[0]?.version ?? 0;
}

/** Brings the schema up to date in one transaction, which processes that start together take in turn. */
export async function migrate(database: Database): Promise<void> {
  // A database that is up to date opens without the write lock, so a reader waits for no one. A new one has no table yet.
  if ((await versionOf(database.db).catch(() => 0)) === MIGRATIONS.length) return;
  await database.write("schema", async (db) => {
    await sql`create table if not exists keepfold_schema (version integer primary key)`.execute(db);
    const found = await versionOf(db);
    if (found > MIGRATIONS.length) {
      const known = `this keepfold knows ${MIGRATIONS.length}`;
      throw new KeepfoldError(
        "SCHEMA_TOO_NEW",
        `the database has schema version ${found} and ${known}: upgrade keepfold`,
      );
    }
    for (const [index, migration] of MIGRATIONS.entries()) {
      if (index < found) continue;
      for (const statement of migration(database.dialect)) await sql.raw(statement).execute(db);
      await sql`insert into keepfold_schema values (${index + 1})`.execute(db);
    }
  });
}
