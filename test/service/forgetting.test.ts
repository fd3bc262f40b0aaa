import { readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { freshDatabase, onEachDatabase } from "../support/databases.js";
import { held, listing, marksIn, say, start, statuses, until, untilRuns, WHERE } from "./harness.js";

/** Two sessions whose first three turns are in one memory, at version 2. */
async function shared(db: string) {
  const started = await start(db, { minTurns: 100 });
  const { api } = started;
  await api.openSession("t", WHERE);
  await say(api, "s", 1001, 1004);
  await say(api, "t", 1, 4);
  await api.compact("s");
  await untilRuns(api, ["succeeded"]);
  return started;
}

onEachDatabase((fresh) => {
  it("clear rebuilds the memory from the other sessions, and keeps the record", async () => {
    const { api } = await shared(await fresh());
    expect(await api.clear("s")).toEqual({ memoryVersion: 3 });
    expect(marksIn(await api.context("s"))).toEqual(["t1", "t2", "t3"]);
    expect(marksIn(await api.context("t"))).toEqual(["t1", "t2", "t3", "t4"]);
    expect((await api.turns("s")).turns).toHaveLength(4);
    await api.clear("t");
    await say(api, "s", 5, 5);
    expect(await api.context("s")).toMatchObject({
      memoryVersion: 4,
      messages: [{ content: "Please file <s5>." }, {}],
    });
  });

  it("a rebuild keeps each answer with its own session's question", async () => {
    const { api } = await shared(await fresh());
    await api.openSession("u", WHERE);
    const both = async (role, first, second) => {
      await api.append("t", { messages: [{ role, content: first }] });
      await api.append("u", { messages: [{ role, content: second }] });
    };
    await both("assistant", "Shall I drop the orders table?", "Shall I order pizza for the team?");
    await both("user", "no", "yes");
    await both("assistant", "Understood.", "Understood.");
    await api.compact("t");
    await untilRuns(api, ["succeeded", "succeeded"]);
    await api.clear("s");
    expect((await api.memory("t")).text).toMatch(
      /orders table\?\n\[user.*\] no\n[\s\S]*for the team\?\n\[user.*\] yes\n/,
    );
  });

  it("erasing a session that gave the memory nothing leaves its text and runs", async () => {
    const { api } = await start(await fresh(), { compactors: { default: listing }, minTurns: 100 });
    await api.openSession("t", WHERE);
    await say(api, "s", 1, 2);
    await api.compact("t");
    await untilRuns(api, ["succeeded"]);
    await api.eraseSession("t");
    expect([(await api.memory("s")).text, await statuses(api)]).toEqual(["Filed: <s1>", ["succeeded"]]);
  });

  it("an append that races an erasure lands or is not found", async () => {
    const { api } = await start(await fresh());
    for (let round = 0; round < 10; round++) {
      await api.openSession("t", WHERE);
      const [appended] = await Promise.allSettled([
        say(api, "t", 1, 8),
        say(api, "s", round, round).then(() => api.eraseSession("t")),
      ]);
      if (appended.status === "rejected") expect(appended.reason.code).toBe("NOT_FOUND");
      await expect(api.turns("t")).rejects.toMatchObject({ code: "NOT_FOUND" });
    }
  });

  it("a fold in flight cannot undo a clear", async () => {
    const { compactor, called, open } = held();
    const { api, events } = await start(await fresh(), { compactors: { default: compactor } });
    await say(api, "s", 1, 4);
    await called();
    await api.clear("s");
    open();
    await until(() => expect(events).toContainEqual(expect.objectContaining({ name: "run.ended" })));
    expect(await statuses(api)).toEqual(["superseded"]);
    expect(await api.context("s")).toEqual({ messages: [], memoryVersion: 2 });
  });

  it("erasing a session takes it out of the shared memory, and frees its id", async () => {
    const { api } = await shared(await fresh());
    await api.eraseSession("s");
    await expect(api.append("s", { messages: [{ role: "user", content: "Hello" }] })).rejects.toMatchObject({
      code: "NOT_FOUND",
    });
    expect(marksIn(await api.context("t"))).toEqual(["t1", "t2", "t3", "t4"]);
    await api.openSession("s", WHERE);
    await say(api, "s", 1, 1);
    expect((await api.turns("s")).turns).toMatchObject([{ seq: 1 }]);
    expect(await api.search("s", { q: "s1001" })).toEqual({ hits: [] });
  });

  it("erasing a scope leaves only its version, which is never used again", async () => {
    const { api, service } = await shared(await fresh());
    await api.eraseScope(WHERE);
    for (const table of ["sessions", "turns", "marks", "runs"]) {
      expect(await service.database.db.selectFrom(table).selectAll().execute()).toEqual([]);
    }
    await api.openSession("s", WHERE);
    expect(await api.memory("s")).toEqual({ version: 3, text: "", tokens: 0 });
  });

  it("retention erases idle sessions and no others", async () => {
    const db = await fresh();
    const { api, service } = await shared(db);
    const { key } = await service.database.db
      .selectFrom("sessions")
      .select("key")
      .where("id", "=", "s")
      .executeTakeFirst();
    await service.database.db.updateTable("sessions").set({ created_at: 0 }).execute();
    await service.database.db.updateTable("turns").set({ created_at: 0 }).where("session", "=", key).execute();
    const { events } = await start(db, { retentionDays: 30 }, { worker: false }).then(async (other) => {
      await other.service.startWorker();
      return other;
    });
    await until(() => expect(events).toContainEqual({ name: "session.erased", byRetention: true }));
    await expect(api.turns("s")).rejects.toMatchObject({ code: "NOT_FOUND" });
    expect(marksIn(await api.context("t"))).toEqual(["t1", "t2", "t3", "t4"]);
  });
});

it("SQLite's files are private, and hold no trace of an erased session", async () => {
  const db = await freshDatabase("sqlite");
  const { api, service } = await shared(db);
  await service.idle();
  const files = () => readdirSync(dirname(db)).map((name) => join(dirname(db), name));
  const holdsIt = () => files().some((file) => readFileSync(file).includes("s1002"));
  expect(files().map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600, 0o600]);
  expect(holdsIt()).toBe(true);
  await api.eraseSession("s");
  expect(holdsIt()).toBe(false);
});
