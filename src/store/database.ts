import { type Kysely, sql } from "kysely";
import { KeepfoldError, messageOf } from "../error.js";
import { migrate } from "./migrate.js";
import type { Schema } from "./schema.js";

export type Dialect = "sqlite" | "postgres";
export type Db = Kysely<Schema>;

export interface Connection {
  readonly db: Db;
  close(): Promise<void>;
}

/** One schema on SQLite or PostgreSQL. Inside a transaction use only the `Db` that it hands out. */
export class Database {
  readonly db: Db;
  #closing: Promise<void> | undefined;

  constructor(
    private readonly connection: Connection,
    readonly dialect: Dialect,
    /** The path or URL that it was opened by. A URL may hold a password. */
    readonly location: string,
  ) {
    this.db = connection.db;
  }

  /** A transaction that no other with the same `lock` runs beside, in any process. */
  write<Value>(lock: string, work: (db: Db) => Promise<Value>): Promise<Value> {
    if (this.dialect === "sqlite") return this.#transaction("begin immediate", work);
    return this.#transaction("begin", async (db) => {
      await sql`select pg_advisory_xact_lock(hashtextextended(${`keepfold ${lock}`}, 0))`.execute(db);
      return work(db);
    });
  }

  /** Reads from one snapshot. */
  read<Value>(work: (db: Db) => Promise<Value>): Promise<Value> {
    return this.#transaction(
      this.dialect === "sqlite" ? "begin" : "begin isolation level repeatable read read only",
      work,
    );
  }

  /** After an erasure: SQLite's log would otherwise hold the old pages until it is next overwritten. */
  async scrub(): Promise<void> {
    if (this.dialect === "sqlite") await sql`pragma wal_checkpoint(truncate)`.execute(this.db);
  }

  close(): Promise<void> {
    this.#closing ??= this.connection.close();
    return this.#closing;
  }

  // Kysely's own transactions cannot take SQLite's write lock at the start, and taking it later can deadlock.
  #transaction<Value>(begin: string, work: (db: Db) => Promise<Value>): Promise<Value> {
    return this.db.connection().execute(async (db) => {
      await sql.raw(begin).execute(db);
      try {
        const value = await work(db);
        await sql`commit`.execute(db);
        return value;
      } catch (error) {
        await sql`rollback`.execute(db).catch(() => undefined);
        throw error;
      }
    });
  }
}

export const isPostgresUrl = (location: string): boolean => /^postgres(?:ql)?:\/\//.test(location);

/** A location that is safe to print. */
export const describeLocation = (location: string): string => location.replace(/(?<=:\/\/).*@|(?<=:\/\/.*)\?.*/g, "");

/** Opens a `postgres://` URL or an SQLite file, creating and migrating it as needed. Only the driver in use is loaded. */
export async function openDatabase(location: string): Promise<Database> {
  let database: Database | undefined;
  try {
    if (isPostgresUrl(location))
      database = new Database((await import("./postgres.js")).connect(location), "postgres", location);
    else if (location === "" || location.includes("://"))
      throw new KeepfoldError("INVALID_OPTION", "a database is a file's path or a postgres:// URL");
    else database = new Database((await import("./sqlite.js")).connect(location), "sqlite", location);
    await migrate(database);
    return database;
  } catch (cause) {
    await database?.close();
    if (cause instanceof KeepfoldError) throw cause;
    const why = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause).split("\n")[0];
    throw new KeepfoldError("UNAVAILABLE", `cannot open the database ${describeLocation(location)}: ${why}`, { cause });
  }
}
