import { Kysely, PostgresDialect } from "kysely";
import pg from "pg";
import type { Connection, Db } from "./database.js";

export function connect(url: string): Connection {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    connectionString: url,
    types,
    connectionTimeoutMillis: 10_000,
    // A process that is paused inside a transaction must not hold its locks for long.
    idle_in_transaction_session_timeout: 10_000,
  });
  // A lost connection fails the query that is using it. Unheard, the event would also end the process.
  pool.on("error", () => undefined).on("connect", (client) => client.on("error", () => undefined));
  const db: Db = new Kysely({ dialect: new PostgresDialect({ pool }) });
  return { db, close: () => db.destroy() };
}
