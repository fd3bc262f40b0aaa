import { closeSync, existsSync, mkdirSync, openSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import Sqlite from "better-sqlite3";
import { Kysely, SqliteDialect } from "kysely";
import { LRUCache } from "lru-cache";
import type { Connection, Db } from "./database.js";

// One connection to a file for the whole process. A second would wait for the first's lock, and in waiting
// block the event loop that the first needs in order to let go.
const open = new Map<string, { readonly db: Db; users: number }>();

export function connect(path: string): Connection {
  if (path === ":memory:") {
    const db = connectAnew(path);
    return { db, close: () => db.destroy() };
  }
  // Created here so that it is private from the start; SQLite gives its side files the same mode. A file that is there
  // is left alone, since closing any handle to it would drop this process's locks on it.
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
  const file = realpathSync(path);
  const shared = open.get(file) ?? { db: connectAnew(file), users: 0 };
  open.set(file, shared);
  shared.users++;
  return {
    db: shared.db,
    async close() {
      if (--shared.users > 0) return;
      open.delete(file);
      await shared.db.destroy();
    },
  };
}

function connectAnew(path: string): Db {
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
