import { describe, expect, it, onTestFinished, vi } from "vitest";
import { compact, createCompactor, type Fold } from "../src/index.js";
import { openStore, RECALL_TOOL, type Store } from "../src/recall/index.js";
import { Database } from "../src/store/database.js";
import { refusal, textOf, throughJson } from "./support/checks.js";
import { formats, listOf, prose, type Script, say, step, toRequest, user, withList } from "./support/conversation.js";
import { onEachDatabase } from "./support/databases.js";
import { violations } from "./support/wire-rules.js";

const options = { budget: 5000, tokenizer: "o200k" } as const;
const tools = ["lookup", RECALL_TOOL];
const body = (script: Script) => toRequest("anthropic", script, { tools });
const lookup = (key: string, result: string) => step({ calls: [{ name: "lookup", args: { key }, result }] });
const recalled = (result: string) => step({ calls: [{ name: RECALL_TOOL, args: { query: "needle" }, result }] });

/** Every message holds a word of its own, such as `ann7said`. */
const work = (who: string, turns: number, from = 0): Script =>
  Array.from({ length: turns }, (_, turn) => [
    lookup(`${who}${from + turn}key`, `${prose(turn, 150)} ${who}${from + turn}found ${prose(turn + 1, 150)}`),
    say(`I chose ${who}${from + turn}said because it is cheaper.`),
    user(`Now do ${who}${from + turn}asked.`),
  ]).flat();
const history = (who: string, turns = 30) => [user("Help me."), ...work(who, turns)];
const referencesIn = (value: unknown) => [...new Set(textOf(value).match(/#\d+[a-z]{4}/g))];

async function open(location: string): Promise<Store> {
  const store = await openStore(location);
  onTestFinished(() => store.close());
  return store;
}

/** Each reference in the note has to lead to the words that follow it. */
async function expectTrueReferences(store: Store, fold: Fold | undefined) {
  const cited = [...(fold?.note ?? "").matchAll(/(#\d+[a-z]{4})[^#\n]*?\b([a-z]+\d+(?:key|said|asked))/g)];
  expect(cited.length).toBeGreaterThan(3);
  for (const [, ref = "", word] of cited) expect((await store.read(fold, ref)).text).toContain(word);
}

onEachDatabase((fresh) => {
  it.each(formats)("finds and reads what was folded after a restart, in %s", async (format) => {
    const location = await fresh();
    const first = await openStore(location);
    const result = await compact(toRequest(format, history("ann"), { tools }), {
      ...options,
      store: first,
      canRecall: format === "ai-sdk" || undefined,
    });
    await first.close();
    expect(violations(format, result.request)).toEqual([]);
    const [store, fold] = [await open(location), throughJson(result.fold)];
    await expectTrueReferences(store, fold);
    const [ref] = referencesIn(await store.recall(fold, '{"query":"ann3key"}'));
    expect(await store.recall(fold, { ref, query: null })).toContain("ann3found");
  });

  it("pages a shortened result from its marker, and leaves the page whole", async () => {
    const store = await open(await fresh());
    const compactor = createCompactor({ ...options, store });
    const long = `${prose(1, 5000)} needle ${prose(2, 5000)}`;
    const script = [...history("ann"), lookup("big", long)];
    const { request, fold } = await compactor.prepare(body(script));
    const [ref] = referencesIn(listOf(request).at(-1));
    const pages: string[] = [];
    for (let offset: string | undefined = "0"; offset; ) {
      pages.push(await store.recall(fold, { ref, offset: Number(offset) }));
      offset = /offset (\d+) ---$/.exec(pages.at(-1) ?? "")?.[1];
    }
    expect(pages.map((page) => page.split("\n").slice(2, -1).join("\n")).join("")).toContain(long);

    const page = pages.find((text) => text.includes("needle")) ?? "";
    const again = await compactor.prepare(body([...script, recalled(page)]), { budget: 2600 });
    expect(textOf(again.request)).toContain(page);
    const later = await compactor.prepare(body([...script, recalled(page), ...work("ann", 30, 30)]));
    expect(await store.search(later.fold, "needle")).toMatchObject([{ ref }]);
  });

  it("keeps conversations that open alike apart, and each branch true", async () => {
    const store = await open(await fresh());
    const compactor = createCompactor({ ...options, store });
    const scripts = [history("ann"), history("bob"), [...history("ann", 5), ...work("cat", 30)], history("ann", 70)];
    const folds: (Fold | undefined)[] = [];
    for (const script of scripts) folds.push((await compactor.prepare(body(script))).fold);
    for (const fold of folds) await expectTrueReferences(store, fold);
    const found = (word: string) => Promise.all(folds.map(async (fold) => (await store.search(fold, word)).length));
    expect(await found("ann2found")).toEqual([1, 0, 1, 1]);
    expect(await found("bob2found")).toEqual([0, 1, 0, 0]);
    expect(await found("ann50found")).toEqual([0, 0, 0, 1]);
    for (const [fold, word] of [[folds[1], "bob2found"] as const, [folds[3], "ann50found"] as const]) {
      const [hit] = await store.search(fold, word);
      expect(await store.recall(folds[0], hit)).toContain("This is final");
    }
    expect(await store.list()).toHaveLength(3);
    expect((await refusal(store.erase(folds[0]))).code).toBe("CONFLICT");
    expect(await store.erase(folds[1])).toBe(1);
    expect(await found("bob2found")).toEqual([0, 0, 0, 0]);
    expect(await found("ann2found")).toEqual([1, 0, 1, 1]);
  });

  it("stores a history once for rival processes, and erases by name", async () => {
    const location = await fresh();
    const [one, two] = [await open(location), await open(location)];
    const run = (store: Store, conversation: string) =>
      compact(body(history("ann")), { ...options, store, conversation });
    // Two SQLite connections in one process would wait for each other with the only thread.
    const rival = location.startsWith("postgres") ? two : one;
    const [a, , b] = await Promise.all([run(one, "a"), run(rival, "a"), run(rival, "b\0")]);
    expect(await two.list()).toHaveLength(2);
    expect(await two.erase({ conversation: "a" })).toBe(1);
    expect(await one.search(a.fold, "ann2found")).toEqual([]);
    expect(await one.search(b.fold, "ann2found")).toHaveLength(1);
  });
});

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
