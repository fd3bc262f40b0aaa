import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { expect, onTestFinished, test } from "vitest";
import { createCompactor } from "../../src/index.js";
import { storeOn } from "../../src/recall/store.js";
import { openDatabase } from "../../src/store/database.js";
import { workspace } from "../http/processes.js";
import { onEachDatabase } from "../support/databases.js";
import { history, PATHS, plainUpstream, proxyFor } from "./rig.js";

async function look(location: string) {
  const database = await openDatabase(location);
  onTestFinished(() => database.close());
  const count = async (table: "folds" | "histories" | "exchanges") =>
    (await database.db.selectFrom(table).selectAll().execute()).length;
  const counts = async () => [await count("folds"), await count("histories"), await count("exchanges")];
  return { db: database.db, store: storeOn(database), counts };
}

const DAY = 86_400_000;

onEachDatabase((fresh) => {
  test("a session's requests are recorded together, and its originals can be recalled", async () => {
    const upstream = await plainUpstream((response) =>
      response
        .setHeader("content-type", "application/json")
        .end('{"usage":{"input_tokens":5,"cache_read_input_tokens":1e12}}'),
    );
    const proxy = await proxyFor(upstream.url, { db: await fresh() });
    for (let steps = 0; steps <= 14; steps++) await proxy.call(PATHS.anthropic, { ...history(steps), model: "m\0" });
    await proxy.close();
    const { db, store } = await look(proxy.db);
    const rows = await db.selectFrom("exchanges").selectAll().execute();
    expect(rows).toHaveLength(15);
    expect(new Set(rows.map(({ session }) => session)).size).toBe(1);
    for (const { kinds, tokens_after } of rows) {
      expect(Object.values<number>(JSON.parse(kinds)).reduce((a, b) => a + b)).toBe(tokens_after);
    }
    const [{ fold }] = await db.selectFrom("folds").select("fold").execute();
    expect(await store.search(JSON.parse(fold), "part-2.txt")).not.toEqual([]);
    expect(proxy.totals()).toMatchObject({ requests: 15, folds: rows.filter(({ report }) => report).length });
  });

  test("what is in use stays past seven days, what is not goes, and what others stored is left alone", async () => {
    const upstream = await plainUpstream();
    const first = await proxyFor(upstream.url, { db: await fresh() });
    const { db, store, counts } = await look(first.db);
    await createCompactor({ budget: 4000, store }).prepare(history(40));
    for (const task of ["Old work.", "Live work."]) await first.call(PATHS.anthropic, history(40, "anthropic", task));
    await expect.poll(counts).toEqual([3, 3, 2]);
    const longAgo = Date.now() - 8 * DAY;
    await db.updateTable("folds").set({ used_at: longAgo }).execute();
    await db.updateTable("histories").set({ updated_at: longAgo }).execute();
    await db.updateTable("exchanges").set({ at: longAgo }).execute();
    await first.call(PATHS.anthropic, history(41, "anthropic", "Live work."));
    await first.close();

    const second = await proxyFor(upstream.url, { db: first.db });
    await expect.poll(counts).toEqual([2, 2, 1]);
    const { headers } = await second.call(PATHS.anthropic, history(41, "anthropic", "Live work."));
    expect(headers["x-keepfold-outcome"]).toBe("reused");
  });

  test("a new fold keeps the originals that an earlier one stored from expiring", async () => {
    const proxy = await proxyFor((await plainUpstream()).url, { db: await fresh() });
    const { db, counts } = await look(proxy.db);
    await proxy.call(PATHS.anthropic, history(40));
    await expect.poll(counts).toEqual([1, 1, 1]);
    const longAgo = Date.now() - 6 * DAY;
    await db.updateTable("histories").set({ updated_at: longAgo }).execute();
    // A rewind, whose fold adds no originals.
    await proxy.call(PATHS.anthropic, history(30));
    await expect.poll(counts).toEqual([2, 1, 2]);
    expect(await db.selectFrom("histories").select("id").where("updated_at", "=", longAgo).execute()).toEqual([]);
  });

  test("when the database fails, the last fold stands, and an original goes only if it may fit", async () => {
    const upstream = await plainUpstream();
    const proxy = await proxyFor(upstream.url, { db: await fresh() });
    await proxy.call(PATHS.anthropic, history(40));
    const [note] = upstream.last().messages;
    const { db } = await look(proxy.db);
    await sql`alter table folds rename to lost`.execute(db);

    expect((await proxy.call(PATHS.anthropic, history(60))).status).toBe(200);
    expect(upstream.last().messages[0]).toEqual(note);
    expect(upstream.last().messages.at(-1)).toEqual(history(60).messages.at(-1));
    expect(proxy.logged()).toContain("the last fold stands");

    const unfolded = history(40, "anthropic", "Other work.");
    await proxy.call(PATHS.anthropic, unfolded);
    expect(upstream.last()).toEqual(unfolded);
    const tooLong = await proxy.call(PATHS["openai-chat"], { ...history(80, "openai-chat"), model: "gpt-4" });
    expect([tooLong.status, upstream.seen.length]).toEqual([503, 3]);

    await sql`alter table lost rename to folds`.execute(db);
    const outcome = async () => (await proxy.call(PATHS.anthropic, history(60))).headers["x-keepfold-outcome"];
    await expect.poll(outcome, { timeout: 20_000, interval: 300 }).toBe("folded");
  });

  test("compactors that share a store agree on a fold, and erasing a history takes its folds", async () => {
    const { store, counts } = await look(await fresh());
    const prepare = (budget: number) => createCompactor({ budget, store }).prepare(history(40));
    const [a, b] = await Promise.all([prepare(4000), prepare(4400)]);
    expect(b.request).toEqual(a.request);
    expect([a, b].map(({ report }) => report.outcome).sort()).toEqual(["folded", "reused"]);
    const harder = await prepare(800);
    expect((await prepare(4000)).request).toEqual(harder.request);
    await store.erase(harder.fold);
    expect(await counts()).toEqual([0, 0, 0]);
  });
});

test("without originals folds are still stored, and a dry run stores and changes nothing", async () => {
  const upstream = await plainUpstream();
  const sparing = await proxyFor(upstream.url, { originals: false });
  await sparing.call(PATHS.anthropic, history(40));
  await sparing.close();
  expect(await (await look(sparing.db)).counts()).toEqual([1, 0, 1]);

  const dry = await proxyFor(upstream.url, { dryRun: true });
  const { headers } = await dry.call(PATHS.anthropic, history(40));
  expect(upstream.last()).toEqual(history(40));
  expect(Number(headers["x-keepfold-tokens-after"])).toBeLessThan(4000);
  expect(existsSync(dry.db)).toBe(false);
});

test("the command says where it stores, names the budget of an unknown model once, and purge erases all of it", async () => {
  const upstream = await plainUpstream();
  const { start, run, cwd } = workspace({ XDG_STATE_HOME: "state" });
  const proxy = await start(`proxy --upstream ${upstream.url}`);
  const db = join(cwd, "state/keepfold/proxy.db");
  expect(proxy.output.stdout).toContain("state/keepfold/proxy.db for 7 days");
  const body = JSON.stringify({ ...history(400), model: "house-model" });
  const post = async () => (await fetch(proxy.url + PATHS.anthropic, { method: "POST", body })).headers;
  for (const outcome of ["folded", "reused"]) expect((await post()).get("x-keepfold-outcome")).toBe(outcome);
  const { stderr, code } = await proxy.kill("SIGTERM");
  expect([code, stderr.match(/house-model is not known, so the budget is 100000/g)?.length]).toEqual([0, 1]);

  expect(readFileSync(db, "latin1")).toContain("ledger");
  expect((await run("purge")).stdout).toContain("histories: 1, folds: 1, records of requests: 2");
  expect(readFileSync(db, "latin1")).not.toContain("ledger");
  expect(await run("purge --db typo.db")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no keepfold database"),
  });
});
