import { closeSync, mkdirSync, openSync } from "node:fs";
import { dirname } from "node:path";
import Sqlite from "better-sqlite3";
import { Kysely, SqliteDialect } from "kysely";
import { LRUCache } from "lru-cache";
import type { Db } from "./database.js";

export function connect(path: string): Db {
  if (path !== ":memory:") {
    // Created here so that it is private from the start. SQLite gives its side files the same mode.
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    closeSync(openSync(path, "a", 0o600));
  }
  const sqlite = new Sqlite(path, { timeout: 10_000 });
  try {
    for (const pragma of ["journal_mode = wal", "synchronous = full", "foreign_keys = on", "secure_delete = on"]) {
      sqlite.pragma(pragma);
    }
  } catch (error) {
    sqlite.close();
    throw error;
  }
  const statements = new LRUCache<string, Sqlite.Statement>({ max: 200, memoMethod: (text) => sqlite.prepare(text) });
  const database = { prepare: (text: string) => statements.memo(text), close: () => void sqlite.close() };
  return new Kysely({ dialect: new SqliteDialect({ database }) });
}
