import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openaiChat as format } from "../src/formats/openai-chat.js";
import {
  addOriginals,
  createArchive,
  eraseArchive,
  highestRef,
  readOriginal,
  searchOriginals,
} from "../src/recall/archive.js";
import { openDatabase } from "../src/store/database.js";
import { onEachDatabase } from "./support/databases.js";

const itemsOf = (texts: readonly string[], from = 0) =>
  texts.map((content, at) => ({ ref: from + at, format, raw: { role: "user", content } }));

onEachDatabase((fresh, dialect) => {
  async function archiveOf(texts: readonly string[]) {
    const database = await openDatabase(await fresh());
    onTestFinished(() => database.close());
    const fill = async (owner: string, all: readonly string[]) => {
      await createArchive(database.db, owner);
      await addOriginals(database, owner, itemsOf(all));
    };
    await fill("a", texts);
    const hits = (q: string, more = {}) => searchOriginals(database, "a", { q, ...more });
    return { database, fill, hits, refs: async (q: string, more = {}) => (await hits(q, more)).map(({ ref }) => ref) };
  }

  test("finds names, ids and unspaced scripts, and shows the match", async () => {
    const cases = [
      ["call parseRetryHeader(x)", "parseRetryHeader", "Retry"],
      ["edit src/billing/tax_rate.ts now", "src/billing/tax_rate.ts", "tax_rate", "billing/tax_rate.ts"],
      ["order 550e8400-e29b-41d4-a716-446655440000", "550e8400-e29b-41d4-a716-446655440000"],
      ["commit 9fceb02d0ae598e95dc970b74767f19372d61af8", "9fceb02"],
      ["明日は東京でデータベースを移行します", "東京", "データベース", "移行"],
      ["我们决定使用缓存来解决问题", "缓存", "决"],
      [String.raw`{"a":"first\nsecondline \u5927\u962a"}`, "secondline", "大阪"],
      [String.raw`C:\new\table.txt`, String.raw`new\table.txt`],
      ["Größe der Überweisung", "überweisung"],
      ["京都の東 and the rate of tax"],
    ];
    const { hits } = await archiveOf(cases.map(([text = ""]) => `${"pad ".repeat(200)}${text}${" pad".repeat(200)}`));
    for (const [ref, [, ...queries]] of cases.entries()) {
      for (const q of queries) {
        const found = await hits(q);
        expect(found, q).toMatchObject([{ ref, role: "user" }]);
        expect(found[0]?.snippet.toLowerCase()).toContain(q.toLowerCase());
      }
    }
  });

  test("takes a query as text, and needs all of its words", async () => {
    const { refs } = await archiveOf(["red fox", "red OR blue", "a fox that is red", "NEAR terms"]);
    expect(await refs("red fox")).toEqual([0, 2]);
    expect(await refs("red OR fox")).toEqual([]);
    expect(await refs('"red" & (blue* \0')).toEqual([1]);
    expect(await refs("NEAR(terms")).toEqual([3]);
    for (const q of ['"', "*", "'; --", "\0", "\ud800", "{a,b}", " ", "x".repeat(5000)])
      expect(await refs(q)).toEqual([]);
  });

  test("gives the newest first, within the limit and the range", async () => {
    const { refs } = await archiveOf(Array.from({ length: 2100 }, (_, at) => (at % 1000 ? "common" : "common rare")));
    expect(await refs("common", { limit: 3 })).toEqual([2099, 2098, 2097]);
    expect(await refs("rare")).toEqual([2000, 1000, 0]);
    expect(await refs("rare", { fromRef: 1000 })).toEqual([2000, 1000]);
    expect(await refs("rare", { fromRef: 2 ** 40 })).toEqual([]);
  });

  test("pages a megabyte with NUL and emoji without loss", async () => {
    const text = `\ufeffalpha \0${Array.from({ length: 100_000 }, (_, at) => `w${at}😀\0`).join(" ")} omega`;
    const { database, hits } = await archiveOf([text]);
    expect(await hits("alpha omega")).toHaveLength(1);
    expect((await hits("w77777"))[0]?.snippet).toContain("w77777");
    let read = "";
    for (let offset: number | null = 0; offset !== null; ) {
      const page = await readOriginal(database, "a", 0, { offset });
      expect(page.text.isWellFormed() && page.text.length <= 8000).toBe(true);
      read += page.text;
      offset = page.next;
    }
    expect(read === text).toBe(true);
    for (const ref of [1, -1, 0.5, 2 ** 40]) {
      await expect(readOriginal(database, "a", ref)).rejects.toMatchObject({ code: "NOT_FOUND" });
    }
  }, 60_000);

  test("adds once, and all or nothing", async () => {
    const { database, fill, refs } = await archiveOf(["first"]);
    await fill("a", ["other", "second"]);
    expect([await refs("first"), await refs("other"), await refs("second")]).toEqual([[0], [], [1]]);
    const broken = [...itemsOf(Array(300).fill("more"), 2), { ref: 302, format, raw: null as never }];
    await expect(addOriginals(database, "a", broken)).rejects.toThrow();
    expect([await highestRef(database.db, "a"), await highestRef(database.db, "b")]).toEqual([1, -1]);
  });

  test("keeps owners apart", async () => {
    const { database, fill, hits } = await archiveOf(["shared word", "word, shared"]);
    const before = await hits("shared word");
    await fill("b", Array(300).fill("shared word private"));
    expect(await hits("shared word")).toEqual(before);
    expect(await hits("private")).toEqual([]);
    await expect(readOriginal(database, "a", 2)).rejects.toMatchObject({ code: "NOT_FOUND" });
  });

  test("erases for good", async () => {
    const { database, fill, refs } = await archiveOf(Array.from({ length: 3000 }, (_, at) => `z${at}quokka quokka`));
    await fill("b", ["stays"]);
    await database.write("any", (db) => eraseArchive(db, "a"));
    await database.scrub();
    await addOriginals(database, "a", itemsOf(["quokka"]));
    expect(await refs("quokka")).toEqual([]);
    expect(await searchOriginals(database, "b", { q: "stays" })).toHaveLength(1);
    expect(await database.db.selectFrom("originals").select("ref").execute()).toHaveLength(1);
    if (dialect !== "sqlite") return;
    const folder = dirname(database.location);
    for (const file of readdirSync(folder)) expect(readFileSync(join(folder, file)).includes("quokka")).toBe(false);
  }, 30_000);
});
