import { expect, it } from "vitest";
import { prose } from "../support/conversation.js";
import { onEachDatabase } from "../support/databases.js";
import { violations } from "../support/wire-rules.js";
import { held, listing, manualQueue, marksIn, say, start, statuses, turn, until, untilRuns, WHERE } from "./harness.js";

const compactors = { default: listing };

onEachDatabase((fresh) => {
  it("reserves one run at the threshold, however many turns follow, and sends a command without content", async () => {
    const { queue, sent } = manualQueue();
    const { api, service } = await start(await fresh(), { queue }, { worker: false });
    await say(api, "s", 1, 3);
    await service.idle();
    expect(sent).toEqual([]);
    await say(api, "s", 4, 12);
    await Promise.all([api.compact("s"), api.compact("s"), service.idle()]);
    const { runs } = await api.runs("s");
    expect(runs).toMatchObject([{ requestId: "compact:default:support:matter%3A7:u1:v1", status: "queued" }]);
    const input = { tenant: "default", ...WHERE, memoryVersion: 1 };
    expect(sent).toEqual([
      { kind: "compact", compactor: "default", runId: runs[0].id, sessionId: "s", subject: "matter:7", input },
    ]);
  });

  it("triggers on tokens, but only once something can be folded", async () => {
    const { api, service } = await start(await fresh(), { compactors });
    await api.append("s", { messages: [{ role: "user", content: prose(1, 2500) }] });
    await service.idle();
    expect([await statuses(api), await api.compact("s")]).toEqual([[], { run: null }]);
    await api.append("s", { messages: [{ role: "assistant", content: "Read." }] });
    await untilRuns(api, ["succeeded"]);
  });

  it("gives scopes that differ only in where a colon stands different runs", async () => {
    const { api } = await start(await fresh(), { compactors });
    await api.openSession("t", { agent: "support:matter", subject: "7", user: "u1" });
    await Promise.all([say(api, "s", 1, 4), say(api, "t", 1, 4)]);
    await Promise.all([untilRuns(api, ["succeeded"]), untilRuns(api, ["succeeded"], "t")]);
    expect((await api.runs("s")).runs[0].requestId).not.toBe((await api.runs("t")).runs[0].requestId);
    expect(marksIn(await api.memory("t"))).toEqual(["t1", "t2", "t3"]);
  });

  it("shows each turn once during a fold, and folds next the turns that came meanwhile", async () => {
    const { compactor, called, open } = held();
    const { api } = await start(await fresh(), { compactors: { default: compactor } });
    await say(api, "s", 1, 4);
    await called();
    await say(api, "s", 5, 9);
    const all = Array.from({ length: 9 }, (_, n) => `s${n + 1}`);
    open();
    await until(async () => {
      const context = await api.context("s");
      if (marksIn(context).join() !== all.join()) all.push("a context that repeated or missed a turn");
      expect(context.memoryVersion).toBe(3);
    });
    expect(marksIn(await api.context("s"))).toEqual(all);
    expect(await statuses(api)).toEqual(["succeeded", "succeeded"]);
  });

  it("shares a memory between sessions, and leaves newest and open frames active", async () => {
    const { api } = await start(await fresh(), { compactors });
    await api.openSession("t", WHERE);
    const call = { id: "c1", type: "function", function: { name: "file", arguments: '{"what":"<t2>"}' } };
    await api.append("t", turn("t1"));
    await api.append("t", { messages: [{ role: "assistant", content: null, tool_calls: [call] }] });
    await say(api, "s", 1, 4);
    await untilRuns(api, ["succeeded"]);
    expect(marksIn(await api.memory("t")).sort()).toEqual(["s1", "s2", "s3", "t1"]);
    expect((await api.context("t")).messages.at(-1).tool_calls).toEqual([call]);
  });

  it("folds a loop that appends each result together with the next call", async () => {
    const { api } = await start(await fresh(), { compactors });
    const call = (n) => ({
      role: "assistant",
      tool_calls: [{ id: `c${n}`, type: "function", function: { name: "file", arguments: "{}" } }],
    });
    await api.append("s", { messages: [{ role: "user", content: "File them all." }, call(1)] });
    for (let n = 1; n <= 12; n++) {
      await api.append("s", { messages: [{ role: "tool", tool_call_id: `c${n}`, content: `<s${n}>` }, call(n + 1)] });
    }
    await until(async () => expect(marksIn(await api.memory("s")).length).toBeGreaterThan(7));
    const { messages } = await api.context("s");
    expect(marksIn(messages)).toEqual(Array.from({ length: 12 }, (_, n) => `s${n + 1}`));
    expect(violations("openai-chat", messages, { allowOpenEnd: true })).toEqual([]);
  });

  it("folds the system messages that are too many to carry", async () => {
    const { api } = await start(await fresh(), { compactors, minTurns: 30 });
    for (let n = 1; n <= 30; n++) {
      await api.append("s", {
        messages: [
          { role: "system", content: `Retrieved: <r${n}>` },
          { role: "user", content: "And?" },
        ],
      });
    }
    await untilRuns(api, ["succeeded"]);
    const { messages } = await api.context("s");
    expect(messages.filter(({ role }) => role === "system")).toHaveLength(13);
    expect(marksIn(messages).sort()).toEqual(Array.from({ length: 30 }, (_, n) => `r${n + 1}`).sort());
  });

  it("retries a requested run at the next turn, with the compactor that is configured by then", async () => {
    const db = await fresh();
    const broken = await start(db, { compactor: "typo", minTurns: 100 });
    await say(broken.api, "s", 1, 2);
    await broken.api.compact("s");
    await until(async () =>
      expect((await broken.api.runs("s")).runs).toMatchObject([{ status: "failed", attempts: 5 }]),
    );
    await broken.service.close();
    const { api } = await start(db, { minTurns: 100 });
    await say(api, "s", 3, 3);
    await untilRuns(api, ["succeeded"]);
  });

  it("gives references that lead from any session of the scope to what was folded", async () => {
    const { api } = await start(await fresh(), { canRecall: true });
    await api.openSession("t", WHERE);
    await say(api, "t", 11, 14);
    await untilRuns(api, ["succeeded"]);
    const ref = Number(/#(\d+)\] Please file <t12>/.exec((await api.memory("s")).text)[1]);
    expect((await api.read("s", ref)).text).toContain("<t12>");
    expect((await api.search("s", { q: "t12" })).hits).toMatchObject([{ ref }]);
    expect((await api.search("s", { q: "t14" })).hits).toEqual([]);
    await expect(api.read("s", ref + 4)).rejects.toMatchObject({ code: "NOT_FOUND" });
  });

  it("never writes to the transcript or to a session's own row", async () => {
    const { compactor, called, open } = held();
    const { api, service } = await start(await fresh(), { compactors: { default: compactor } });
    const dump = () =>
      Promise.all(["turns", "sessions"].map((table) => service.database.db.selectFrom(table).selectAll().execute()));
    await say(api, "s", 1, 4);
    await called();
    const before = await dump();
    open();
    await untilRuns(api, ["succeeded"]);
    await api.clear("s");
    expect(await dump()).toEqual(before);
  });

  it("folds once though a message comes many times, and drops forged ones", async () => {
    const { queue, sent, deliver } = manualQueue();
    const { api, service, events } = await start(await fresh(), { queue, compactors });
    await say(api, "s", 1, 4);
    await service.idle();
    const [command] = sent;
    await deliver({ ...command, messages: [] });
    await deliver({ ...command, compactor: "other" });
    await deliver({ ...command, input: { ...command.input, tenant: "other" } });
    expect(await statuses(api)).toEqual(["queued"]);
    await Promise.all([1, 2, 3].map(() => deliver(command)));
    await deliver(command);
    expect(events.filter(({ name }) => name === "run.ended")).toMatchObject([{ status: "succeeded", attempt: 1 }]);
    expect(await api.memory("s")).toMatchObject({
      version: 2,
      text: "Filed: <s1> <s2> <s3>",
      tokens: expect.any(Number),
    });
  });

  it("accepts turns while the queue is down, and sends the lost message again", async () => {
    const { queue, sent, deliver } = manualQueue();
    let isDown = true;
    const flaky = { ...queue, send: (body) => (isDown ? Promise.reject(new Error("down")) : queue.send(body)) };
    const { api, events } = await start(await fresh(), { queue: flaky, compactors, leaseMs: 400 });
    await say(api, "s", 1, 4);
    await until(() => expect(events).toContainEqual({ name: "error", during: "queue", message: "down" }));
    isDown = false;
    await until(async () => {
      await Promise.all(sent.splice(0).map(deliver));
      expect(await statuses(api)).toEqual(["succeeded"]);
    });
  });

  it("keeps a slow run by its heartbeat", async () => {
    const { compactor, called, calls, open } = held();
    const { api } = await start(await fresh(), { compactors: { default: compactor }, leaseMs: 900 });
    await say(api, "s", 1, 4);
    await called();
    const claimed = Date.parse((await api.runs("s")).runs[0].updatedAt);
    await until(async () =>
      expect(Date.parse((await api.runs("s")).runs[0].updatedAt)).toBeGreaterThan(claimed + 1000),
    );
    open();
    await untilRuns(api, ["succeeded"]);
    expect(calls).toHaveLength(1);
  });

  it("refuses the write of a worker whose lease has passed to another", async () => {
    const { compactor, called, calls } = held();
    const { api, service, events } = await start(await fresh(), { compactors: { default: compactor } });
    await say(api, "s", 1, 4);
    await called();
    await api.append("s", turn("s5"));
    await service.database.db.updateTable("runs").set({ due_at: 0 }).execute();
    await called(2);
    calls[0].release();
    await until(() => expect(events).toContainEqual(expect.objectContaining({ status: "lost", attempt: 1 })));
    expect((await api.memory("s")).version).toBe(1);
    calls[1].release();
    await untilRuns(api, ["succeeded"]);
    expect(marksIn(await api.memory("s"))).toEqual(["s1", "s2", "s3", "s4"]);
  });

  const yields = (...events) =>
    async function* () {
      yield* events;
    };
  const folded = (fold_text) => yields({ type: "memory.folded", fold_text, fold_token_count: 1 });

  it.each([
    ["unknown-compactor", undefined],
    ["invocation", () => JSON.parse("not a stream")],
    ["invocation", yields({ type: "error", message: "out of \0 credit" })],
    ["invocation", folded(7)],
    ["no-fold", yields({ type: "progress" })],
    ["empty", folded(" \n")],
    ["over-cap", folded(prose(1, 1500))],
    ["timeout", () => ({ [Symbol.asyncIterator]: () => ({ next: () => new Promise(() => {}) }) })],
  ])("fails with %s five times and writes nothing", async (reason, mine) => {
    const { api } = await start(await fresh(), {
      compactor: "mine",
      compactors: mine ? { mine } : {},
      timeoutMs: reason === "timeout" ? 20 : 5000,
    });
    await say(api, "s", 1, 4);
    const ended = { status: "failed", attempts: 5, retryAt: null, diagnostic: expect.stringContaining(`${reason}: `) };
    await until(async () => expect((await api.runs("s")).runs).toMatchObject([ended]));
    expect(await api.memory("s")).toEqual({ version: 1, text: "", tokens: 0 });
    expect(marksIn(await api.context("s"))).toEqual(["s1", "s2", "s3", "s4"]);
  });

  it.each([
    ["on request", (api) => api.compact("s")],
    ["when a new turn arrives", (api) => api.append("s", turn("s5"))],
  ])("tries the same run again after that %s", async (_, nudge) => {
    let isBroken = true;
    const { api } = await start(await fresh(), {
      compactors: { default: (input) => (isBroken ? yields()() : listing(input)) },
    });
    await say(api, "s", 1, 4);
    await until(async () => expect((await api.runs("s")).runs).toMatchObject([{ status: "failed", attempts: 5 }]));
    isBroken = false;
    await nudge(api);
    await until(async () =>
      expect((await api.runs("s")).runs).toMatchObject([{ status: "succeeded", attempts: 6, diagnostic: null }]),
    );
  });

  it("keeps the task and a rule through many of the engine's folds, under the cap", async () => {
    const { api } = await start(await fresh(), { capTokens: 400 });
    const rule = "Never quote a price without tax.";
    await api.append("s", { messages: [{ role: "user", content: `Help me with claim CL-4471. ${rule}` }] });
    for (let version = 1; version <= 20; version++) {
      const messages = [
        { role: "assistant", content: prose(version, 80) },
        { role: "user", content: prose(version + 50, 30) },
      ];
      await api.append("s", { messages });
      await api.compact("s");
      await until(async () => expect((await api.memory("s")).version).toBe(version + 1));
    }
    const { text, tokens } = await api.memory("s");
    expect(text).toContain(rule);
    expect(tokens).toBeLessThanOrEqual(400);
  });

  it("adds a model's summary to the engine's memory", async () => {
    const summary = "The user is filing a series of claims, and each so far has been accepted.";
    const { api } = await start(await fresh(), { summarizer: () => summary });
    for (let n = 0; n < 2; n++)
      await api.append("s", { messages: [{ role: n ? "assistant" : "user", content: prose(n, 1200) }] });
    await untilRuns(api, ["succeeded"]);
    expect((await api.memory("s")).text).toContain(`[summary by model] ${summary}`);
  });
});
