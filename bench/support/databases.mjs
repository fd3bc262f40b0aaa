import Sqlite from "better-sqlite3";
import pg from "pg";
import { scratch } from "./scratch.mjs";

const insertWith = (row, placeholder) =>
  `insert into turns (${Object.keys(row)}) values (${Object.keys(row).map(placeholder)})`;

async function onSqlite(use) {
  const db = scratch("keepfold.db");
  const sqlite = new Sqlite(db);
  for (const pragma of ["journal_mode = wal", "synchronous = full", "foreign_keys = on"]) sqlite.pragma(pragma);
  let statement;
  function insert(row) {
    statement ??= sqlite.prepare(insertWith(row, (column) => `@${column}`));
    statement.run(row);
  }
  await use({ name: "SQLite", db, insert }).finally(() => sqlite.close());
}

async function onPostgres(server, use) {
  const name = `keepfold_bench_${process.pid}`;
  const db = Object.assign(new URL(server), { pathname: name }).href;
  const [admin, client] = [new pg.Client(server), new pg.Client(db)];
  await admin.connect();
  await admin.query(`create database ${name}`);
  try {
    await client.connect();
    let text;
    function insert(row) {
      text ??= insertWith(row, (_, at) => `$${at + 1}`);
      return client.query(text, Object.values(row));
    }
    const { fsync } = (await client.query("show fsync")).rows[0];
    await use({ name: `PostgreSQL (fsync ${fsync})`, db, insert });
  } finally {
    await client.end();
    await admin.query(`drop database ${name} with (force)`).finally(() => admin.end());
  }
}

/**
 * Runs `use({ name, db, insert })` on a new SQLite file, and on a new database of the server that KEEPFOLD_TEST_POSTGRES
 * names. `insert` puts a row into the table of turns through the bare driver.
 */
export async function onEachDatabase(use) {
  await onSqlite(use);
  const server = process.env.KEEPFOLD_TEST_POSTGRES;
  if (server) await onPostgres(server, use);
  else console.log("\nSkipped PostgreSQL: set KEEPFOLD_TEST_POSTGRES, or run under `node scripts/with-postgres.mjs`.");
}
