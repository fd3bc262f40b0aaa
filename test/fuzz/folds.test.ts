import fc from "fast-check";
import { expect, it } from "vitest";
import { VOICES } from "../../src/digest/digest.js";
import { CLOSE, lineOf, OPEN, spell } from "../../src/digest/note-syntax.js";
import { parseNote } from "../../src/digest/read-note.js";
import { compact, createCompactor, type Fold } from "../../src/index.js";
import { databaseOf } from "../../src/recall/store.js";
import type { Database } from "../../src/store/database.js";
import { textOf } from "../support/checks.js";
import { codingSession, prose, step, toRequest, user } from "../support/conversation.js";
import { read, reads } from "../support/fixtures.js";
import { open } from "../support/recall.js";
import { recount } from "../support/recount.js";
import { violations } from "../support/wire-rules.js";
import { mutated, runs, spliced, unlessRefused } from "./mutate.js";

const options = { budget: 1200, tokenizer: "o200k", pins: ["Never push to main."] } as const;
const MARKERS = [OPEN, CLOSE, `\n${CLOSE}\n`, "\n", "\r", "[", "]", ", ", "\n[user] ", "\n[pinned] ", "\n[files] "];
const ODDITIES = [
  ", 0 lines] ",
  ", 2 lines] ",
  ", 99999999999 lines] ",
  ", #1abcd",
  "\n[names] ",
  "(",
  "\0",
  "🚀",
  "a",
];

function expectSound(request: object | undefined) {
  if (!request) return;
  expect(violations("anthropic", request)).toEqual([]);
  expect(recount(request)).toBeLessThanOrEqual(options.budget);
}

it("a note reads back as the entries that were written, whatever markers their text holds", () => {
  const text = fc.string({ unit: fc.constantFrom(...MARKERS, ...ODDITIES) });
  const entry = fc.record({ voice: fc.constantFrom(...VOICES), label: text, text });
  const property = fc.property(fc.array(entry), text, (entries, rest) => {
    const spelt = entries.map(({ voice, text }) => ({ voice, text: spell(voice, text) }));
    const lines = entries.map(({ voice, label }, at) =>
      lineOf({ voice, label: voice === "tool" ? label : undefined }, spelt[at]?.text ?? ""),
    );
    expect(parseNote([OPEN, ...lines, CLOSE, rest].join("\n"))).toMatchObject({ entries: spelt, rest });
  });
  fc.assert(property, runs(500));
});

it("a history that opens with a damaged note folds again", async () => {
  const { fold } = await compact(toRequest("anthropic", codingSession(1, 20)), options);
  const property = fc.asyncProperty(spliced(fold?.note ?? "", [...MARKERS, ...ODDITIES]), async (note) => {
    const input = toRequest("anthropic", [user(note.toWellFormed()), ...reads(4), user("Now the newest request.")]);
    const result = await unlessRefused(() => compact(input, options));
    expectSound(result?.request);
    if (result) expect(textOf(result.request)).toContain("Now the newest request.");
  });
  await fc.assert(property, runs(100));
});

const skill = step({ thinking: "Hm.", calls: [{ name: "Skill", args: {}, result: prose(1, 30) }] });
const script = [user("Go."), ...reads(2, 60), skill, user("More."), read(7, 2000)];
const histories = fc
  .constantFrom(script, [...script, ...reads(4, 200, 20)])
  .map((each) => toRequest("anthropic", each));

/** With a short digest, so that its entries do not draw all the damage. */
async function soundFold(store?: Awaited<ReturnType<typeof open>>): Promise<Fold> {
  const fold = (await createCompactor({ ...options, store }).prepare(toRequest("anthropic", script))).fold as Fold;
  const { now, entries, names } = fold.digest;
  return { ...fold, digest: { now, entries: entries.slice(0, 2), names: names.slice(0, 1) } };
}

it("a damaged fold that is handed back gives a sound request or is refused", async () => {
  const property = fc.asyncProperty(mutated(await soundFold()), histories, async (fold, input) =>
    expectSound((await unlessRefused(() => compact(input, { ...options, fold })))?.request),
  );
  await fc.assert(property, runs(200));
});

it("a damaged fold in a store gives a sound request or is refused", async () => {
  const property = fc.asyncProperty(mutated(await soundFold()), histories, async (damaged, input) => {
    const store = await open(":memory:");
    await soundFold(store);
    const { db } = databaseOf(store) as Database;
    await db
      .updateTable("folds")
      .set({ fold: JSON.stringify(damaged) })
      .execute();
    expectSound((await unlessRefused(() => createCompactor({ ...options, store }).prepare(input)))?.request);
    await store.close();
  });
  await fc.assert(property, runs(30));
});
