import { expect, it } from "vitest";
import { createService } from "../../src/service/index.js";
import { codingSession, formats, listOf, png, prose, toRequest } from "../support/conversation.js";
import { onEachDatabase } from "../support/databases.js";
import { violations } from "../support/wire-rules.js";
import { listing, marksIn, say, start, turn, until, untilRuns, WHERE } from "./harness.js";

const refused = (call, code) => expect(call).rejects.toMatchObject({ code });
const idle = { worker: false };

onEachDatabase((fresh) => {
  it("appends a turn once for each key, and pages the record", async () => {
    const { api } = await start(await fresh(), {}, idle);
    await say(api, "s", 1, 3);
    expect(await api.append("s", turn("s2"), "key2")).toEqual({ seq: 2, created: false });
    await refused(api.append("s", turn("other"), "key2"), "CONFLICT");
    const first = await api.turns("s", { limit: 2 });
    const second = await api.turns("s", { limit: 2, after: first.next });
    expect([marksIn(first), marksIn(second), second.next]).toEqual([["s1", "s2"], ["s3"], null]);
  });

  it("ends a page early where its turns are large", async () => {
    const { api } = await start(await fresh(), { minTokens: 1e9 }, idle);
    const image = { type: "image_url", image_url: { url: `data:image/png;base64,${png(10, 10, 5_000_000)}` } };
    for (let n = 0; n < 3; n++) await api.append("s", { messages: [{ role: "user", content: [image] }] });
    expect((await api.turns("s")).next).toBe(2);
  });

  it("numbers without gaps the turns that two services append at once", async () => {
    const db = await fresh();
    const apis = (await Promise.all([start(db, {}, idle), start(db, {}, idle)])).map(({ api }) => api);
    const receipts = await Promise.all(
      Array.from({ length: 40 }, (_, n) => apis[n % 2].append("s", turn(`s${n >> 1}`), `k${n >> 1}`)),
    );
    expect(receipts.filter(({ created }) => created)).toHaveLength(20);
    expect((await apis[0].turns("s")).turns.map(({ seq }) => seq)).toEqual(Array.from({ length: 20 }, (_, n) => n + 1));
  });

  it("stores any text as it came", async () => {
    const { api } = await start(await fresh());
    const messages = [
      JSON.parse('{"role":"user","content":"nul \\u0000, half \\ud83d, \'; drop table turns; --","__proto__":1}'),
    ];
    await api.append("s", { messages });
    await say(api, "s", 1, 3);
    await untilRuns(api, ["succeeded"]);
    expect(JSON.stringify((await api.turns("s")).turns[0].messages)).toBe(JSON.stringify(messages));
    expect((await api.memory("s")).text).toContain("drop table");
  });

  it("refuses bad input and stores none of it", async () => {
    const { api } = await start(await fresh(), {}, idle);
    await api.append("s", { messages: [{ role: "user", parts: [{ text: "Hello" }] }] });
    for (const messages of [[], [7], [{ content: "no role" }], turn("s1").messages]) {
      await refused(api.append("s", { messages }), "INVALID_INPUT");
    }
    await refused(api.append("missing", turn("s1")), "NOT_FOUND");
    await refused(api.openSession("s", { ...WHERE, user: "u2" }), "CONFLICT");
    await refused(api.openSession("t", { ...WHERE, subject: ["matter:7", "form:1"] }), "INVALID_INPUT");
    expect((await api.turns("s")).turns).toHaveLength(1);
  });

  it("refuses a turn that mixes formats, and writes a new session's memory in the format asked for", async () => {
    const { api } = await start(await fresh());
    const messages = [
      { role: "assistant", content: [{ type: "tool_use", id: "a", name: "x", input: {} }] },
      { role: "tool", tool_call_id: "a", content: "ok" },
    ];
    await refused(api.append("s", { messages }), "INVALID_INPUT");
    await say(api, "s", 1, 4);
    await untilRuns(api, ["succeeded"]);
    await api.openSession("t", WHERE);
    expect((await api.context("t", { format: "gemini" })).messages).toMatchObject([
      { parts: [{ text: expect.stringContaining("<s1>") }] },
    ]);
  });

  it("keeps tenants apart, though their ids and scopes are alike", async () => {
    const { api, service } = await start(await fresh());
    await say(api, "s", 1, 4);
    await untilRuns(api, ["succeeded"]);
    const other = service.tenant("other");
    for (const call of ["turns", "context", "memory", "runs", "compact", "clear", "eraseSession"])
      await refused(other[call]("s"), "NOT_FOUND");
    await other.openSession("s", WHERE);
    expect(await other.context("s")).toEqual({ messages: [], memoryVersion: 1 });
    expect(await other.search("s", { q: "filed" })).toEqual({ hits: [] });
    await other.eraseScope(WHERE);
    expect((await api.memory("s")).version).toBe(2);
  });

  it.each(formats)("gives a valid context after every message in %s, within any budget", async (format) => {
    const { api } = await start(await fresh(), { minTurns: 8 });
    const messages = listOf(toRequest(format, codingSession(3, 12, { resultWords: 60 })));
    for (const message of messages) {
      await api.append("s", { messages: [message], format });
      const context = await api.context("s");
      expect(violations(format, context.messages, { allowOpenEnd: true })).toEqual([]);
    }
    await until(async () => expect((await api.memory("s")).version).toBeGreaterThan(1));
    expect((await api.memory("s")).tokens).toBeLessThanOrEqual(1200);
    expect(violations(format, (await api.context("s")).messages)).toEqual([]);
    expect(violations(format, (await api.context("s", { budget: 700 })).messages)).toEqual([]);
  });

  it("fits a budget while every fold is failing", async () => {
    const { api } = await start(await fresh(), { compactor: "absent" });
    for (let n = 0; n < 30; n++)
      await api.append("s", { messages: [{ role: n % 2 ? "assistant" : "user", content: prose(n, 300) }] });
    const { messages, memoryVersion } = await api.context("s", { budget: 2000, model: "gpt-4.1" });
    const { countTokens } = await import("gpt-tokenizer/encoding/o200k_base");
    expect(countTokens(messages.map(({ content }) => content).join(""))).toBeLessThanOrEqual(2000);
    expect([memoryVersion, messages.at(-1).content]).toEqual([1, prose(29, 300)]);
  });

  it("carries system messages past the fold", async () => {
    const { api } = await start(await fresh(), { compactors: { default: listing } });
    const system = { role: "system", content: "Answer in French." };
    await api.append("s", { messages: [system] });
    await say(api, "s", 1, 3);
    await untilRuns(api, ["succeeded"]);
    const { messages } = await api.context("s");
    expect([messages[0], marksIn(messages)]).toEqual([system, ["s1", "s2", "s3"]]);
  });

  it("finds and reads what was folded, until it is cleared", async () => {
    const { api } = await start(await fresh());
    await say(api, "s", 11, 16);
    const { hits } = await api.search("s", { q: "s12" });
    expect(hits).toMatchObject([{ ref: 2, role: "user" }]);
    expect((await api.read("s", 2)).text).toContain("Please file <s12>.");
    await api.clear("s");
    expect(await api.search("s", { q: "s12" })).toEqual({ hits: [] });
    await refused(api.read("s", 2), "NOT_FOUND");
  });

  it("refuses a database from a newer version", async () => {
    const db = await fresh();
    const { service } = await start(db, {}, idle);
    await service.database.db.insertInto("keepfold_schema").values({ version: 99 }).execute();
    await refused(createService({ db }), "SCHEMA_TOO_NEW");
  });
});
