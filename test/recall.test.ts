import { expect, it } from "vitest";
import { compact, createCompactor, type Fold } from "../src/index.js";
import { openStore, type Store } from "../src/recall/index.js";
import { refusal, textOf, throughJson } from "./support/checks.js";
import { formats, listOf, prose, toRequest } from "./support/conversation.js";
import { onEachDatabase } from "./support/databases.js";
import {
  body,
  expectTrueReferences,
  history,
  lookup,
  open,
  options,
  recalled,
  referencesIn,
  tools,
  work,
} from "./support/recall.js";
import { violations } from "./support/wire-rules.js";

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
