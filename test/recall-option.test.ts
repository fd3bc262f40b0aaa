import { describe, expect, it, onTestFinished, vi } from "vitest";
import { compact, createCompactor } from "../src/index.js";
import { RECALL_TOOL } from "../src/recall/index.js";
import { Database } from "../src/store/database.js";
import { refusal, textOf, throughJson } from "./support/checks.js";
import { formats, listOf, prose, say, step, toRequest, user, withList } from "./support/conversation.js";
import {
  body,
  expectTrueReferences,
  history,
  lookup,
  open,
  options,
  referencesIn,
  tools,
  work,
} from "./support/recall.js";
import { violations } from "./support/wire-rules.js";

describe("the store option", () => {
  it("changes nothing for an agent without the tool, nor does the tool without a store", async () => {
    const store = await open(":memory:");
    const script = [...history("ann"), lookup("big", prose(1, 9000))];
    const plain = toRequest("anthropic", script, { tools: ["lookup"] });
    const stored = await compact(plain, { ...options, store });
    expect(JSON.stringify(stored)).toBe(JSON.stringify(await compact(plain, options)));
    expect(await store.search(stored.fold, "ann2found")).toHaveLength(1);
    expect(textOf(listOf((await compact(body(script), options)).request))).not.toContain(RECALL_TOOL);
    expect((await refusal(compact(plain, { ...options, canRecall: true }))).code).toBe("INVALID_OPTION");
  });

  it("stops naming the tool once it is gone", async () => {
    const compactor = createCompactor({ ...options, store: await open(":memory:") });
    const request = body([...history("ann"), lookup("big", prose(1, 9000))]);
    const { fold } = await compactor.prepare(request);
    expect(fold?.note).toContain(RECALL_TOOL);
    for (const result of [
      await compactor.prepare({ ...request, tools: [] }),
      await compact(request, { ...options, fold }),
    ]) {
      expect(textOf(listOf(result.request))).not.toMatch(/keepfold_recall|#\d+[a-z]{4}/);
    }
  });

  it("keeps shortened arguments valid JSON", async () => {
    const store = await open(":memory:");
    const write = step({ calls: [{ name: "lookup", args: { text: `"\n${prose(1, 9000)}` }, result: "ok" }] });
    const { request, fold } = await compact(toRequest("openai-chat", [user("Go."), write], { tools }), {
      ...options,
      store,
    });
    const { text } = JSON.parse(textOf(request).match(/^\{"text".*/m)?.[0] ?? "");
    expect(await store.recall(fold, { ref: referencesIn(text)[0] })).toContain("[call lookup");
  });

  it.each([500, 800, 1300, 2500, 9000])("fits %i tokens with references as it does without", async (budget) => {
    const store = await open(":memory:");
    const calls = [1, 2, 3, 4].map((seed) => ({ name: "lookup", args: { seed }, result: prose(seed, 3000) }));
    const script = [user(prose(9, budget / 4)), ...work("ann", 20), step({ calls })];
    for (const format of formats) {
      const request = toRequest(format, script, { tools });
      const plain = await compact(request, { ...options, budget });
      const cited = await compact(request, { ...options, budget, store, canRecall: true });
      expect(violations(format, cited.request)).toEqual([]);
      expect(cited.report.after.tokens).toBeLessThanOrEqual(budget);
      expect(plain.report.warnings, format).toEqual(expect.arrayContaining([...cited.report.warnings]));
    }
  });

  it("fails and keeps no fold if the originals cannot be stored", async () => {
    const store = await open(":memory:");
    const afterFold = vi.fn();
    const compactor = createCompactor({ ...options, store, hooks: { afterFold } });
    vi.spyOn(store, "keep").mockRejectedValueOnce(new Error("disk full"));
    expect((await refusal(compactor.prepare(body(history("ann"))))).code).toBe("UNAVAILABLE");
    expect(afterFold).not.toHaveBeenCalled();
    expect((await compactor.prepare(body(history("ann")))).report.outcome).toBe("folded");
  });

  it("writes once for each fold, and not between folds", async () => {
    const store = await open(":memory:");
    const compactor = createCompactor({ ...options, store });
    const write = vi.spyOn(Database.prototype, "write");
    onTestFinished(() => write.mockRestore());
    let folds = 0;
    for (let turns = 1; turns < 40; turns++) {
      const { report, fold } = await compactor.prepare(body(history("ann", turns)));
      if (report.outcome === "folded") folds++;
      expect(write).toHaveBeenCalledTimes(folds);
      if (fold) await expectTrueReferences(store, fold);
    }
    expect(folds).toBeGreaterThan(2);
    expect(await store.list()).toHaveLength(1);
  });

  it("stores for a fold that is handed back, also to an edited history", async () => {
    const script = history("ann");
    const made = await createCompactor({ ...options, store: await open(":memory:") }).prepare(body(script));
    for (const next of [script, [...script.slice(0, -1), user("Something else.")]]) {
      const store = await open(":memory:");
      const { fold } = await createCompactor({ ...options, store }).prepare(body(next), {
        fold: throughJson(made.fold),
      });
      expect(fold?.note).toBe(made.fold?.note);
      await expectTrueReferences(store, fold);
    }
  });

  it("never misleads after a compacted history is compacted again", async () => {
    const named = { ...options, store: await open(":memory:"), conversation: "c" };
    const first = await compact(body(history("ann")), named);
    const more = listOf(body([say("Done."), user("More."), ...work("bob", 30)]));
    const renamed = JSON.parse(JSON.stringify(more).replaceAll("call_", "next_"));
    const { fold } = await compact(withList(first.request, [...listOf(first.request), ...renamed]), named);
    await expectTrueReferences(named.store, fold);
    for (const ref of referencesIn(first.fold?.note).slice(0, 5)) {
      expect(fold?.note).not.toContain(ref);
      expect(await named.store.recall(fold, { ref })).toContain("This is final");
      for (const all of [[fold, first.fold], { conversation: "c" }]) {
        expect(await named.store.read(all, ref)).toEqual(await named.store.read(first.fold, ref));
      }
    }
  });

  it("answers a bad call in words", async () => {
    const store = await open(":memory:");
    for (const input of [null, "{", {}, { ref: 7 }])
      expect(await store.recall(undefined, input)).toContain("Give `query`");
    expect(await store.recall(undefined, { query: "x" })).toContain("will not change");
    expect(await store.recall(undefined, { ref: "#1e9", offset: "x" })).toContain("This is final");
    expect((await refusal(store.search("name" as never, "x"))).code).toBe("INVALID_OPTION");
  });
});
