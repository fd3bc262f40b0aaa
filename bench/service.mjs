// Times the built service beside a floor measured in the same run: on SQLite, and on PostgreSQL where
// KEEPFOLD_TEST_POSTGRES names a server, as it does under `node scripts/with-postgres.mjs npm run bench:service`.
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import pg from "pg";
import { Bench } from "tinybench";
import { createService } from "../dist/service/index.js";
import { fixedMemory, foldedSession, openSession, rowOf, turnAt } from "./service-session.mjs";

const ROUNDS = 5;
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Median milliseconds of each task. They take turns, so that a slow spell of the disk falls on both. */
async function time(tasks, iterations) {
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) {
    const warmupIterations = Math.floor(iterations / 5);
    const bench = new Bench({ iterations, time: 0, warmupIterations, warmupTime: 0, throws: true });
    for (const [index, task] of tasks.entries()) bench.add(String(index), async () => await task());
    rounds.push((await bench.run()).map(({ result }) => result.latency.p50));
  }
  return tasks.map((_, index) => median(rounds.map((round) => round[index])));
}

const atMost = (ratio) => ({ text: `ratio ≤ ${ratio}`, met: (ours, theirs) => ours <= ratio * theirs });
const [halfTheRate, flat] = [atMost(2), atMost(1.5)];
const under20Ms = { text: "under 20 ms", met: (ours) => ours < 20 };

/** `insert` puts a row into the table of turns through the bare driver. */
async function measure(title, db, insert) {
  const rows = [];
  async function compare(work, floor, tasks, iterations, target) {
    const [ours, theirs] = await time(tasks, iterations);
    const round = (value) => Number(value.toPrecision(3));
    const verdict = target ? `${target.text}: ${target.met(ours, theirs) ? "met" : "MISSED"}` : "";
    rows.push({
      work,
      ms: round(ours),
      floor,
      "floor ms": round(theirs),
      ratio: round(ours / theirs),
      target: verdict,
    });
  }

  // No fold falls due by itself here, so that none runs beside what is timed.
  const never = { minTurns: 1e9, minTokens: 1e12 };
  const service = await createService({ db, ...never, compactors: { default: fixedMemory } });
  const api = service.tenant();
  const appending = (id, through = api) => {
    let seq = 0;
    return () => through.append(id, { messages: turnAt(++seq) });
  };
  const bareKey = await openSession(service, "bare");
  let bareSeq = 0;
  const bare = () => insert(rowOf(bareKey, ++bareSeq));

  await openSession(service, "new");
  await compare("append", "bare insert", [appending("new"), bare], 500, halfTheRate);

  await foldedSession(service, "short", 100);
  const tokens = await foldedSession(service, "long", 100_000);
  const both = (task) => ["long", "short"].map(task);
  const context = (query) => both((id) => () => api.context(id, query));
  await compare("context, 100,000 turns", "100 turns", context(), 100, flat);
  await compare("context with a budget, 100,000 turns", "100 turns", context({ budget: 8000 }), 100, flat);

  for (const [kind, q, found] of [
    ["a word of one old turn", "ticket42", true],
    ["a word of every turn", "about", true],
    ["three common words", "the response type", true],
    ["words that never meet", "ticket42 ticket43 about", false],
  ]) {
    if ((await api.search("long", { q })).hits.length > 0 !== found) throw new Error(`wrong hits for "${q}"`);
    const search = both((id) => () => api.search(id, { q }));
    await compare(`recall in ${(tokens / 1e6).toFixed(1)}M tokens, ${kind}`, "100 turns", search, 10, under20Ms);
  }
  await compare(
    "append, from 100,000 turns",
    "from 100 turns",
    both((id) => appending(id)),
    40,
    flat,
  );
  await service.close();

  // The worst case: with no worker every turn finds a fold due, and here it also waits for its trigger.
  const behind = await createService({ db });
  await openSession(behind, "behind");
  const append = appending("behind", behind.tenant());
  await compare("append and trigger, a fold overdue", "bare insert", [() => append().then(behind.idle), bare], 200);
  await behind.close();

  console.log(title);
  console.table(rows);
}

const COLUMNS = Object.keys(rowOf(0, 1));
const insertWith = (placeholder) => `insert into turns (${COLUMNS}) values (${COLUMNS.map(placeholder)})`;

async function onSqlite() {
  const folder = mkdtempSync(join(tmpdir(), "keepfold-bench-"));
  const file = join(folder, "keepfold.db");
  const sqlite = new Sqlite(file);
  for (const pragma of ["journal_mode = wal", "synchronous = full", "foreign_keys = on"]) sqlite.pragma(pragma);
  let statement;
  await measure("SQLite", file, (row) => {
    statement ??= sqlite.prepare(insertWith((column) => `@${column}`));
    statement.run(row);
  }).finally(() => {
    sqlite.close();
    rmSync(folder, { recursive: true });
  });
}

async function onPostgres(server) {
  const name = `keepfold_bench_${process.pid}`;
  const url = Object.assign(new URL(server), { pathname: name }).href;
  const [admin, client] = [new pg.Client(server), new pg.Client(url)];
  await admin.connect();
  await admin.query(`create database ${name}`);
  try {
    await client.connect();
    const text = insertWith((_, at) => `$${at + 1}`);
    const { fsync } = (await client.query("show fsync")).rows[0];
    await measure(`PostgreSQL, fsync ${fsync}`, url, (row) => client.query(text, Object.values(row)));
  } finally {
    await client.end();
    await admin.query(`drop database ${name} with (force)`).finally(() => admin.end());
  }
}

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0].model}; medians`);
await onSqlite();
if (process.env.KEEPFOLD_TEST_POSTGRES) await onPostgres(process.env.KEEPFOLD_TEST_POSTGRES);
