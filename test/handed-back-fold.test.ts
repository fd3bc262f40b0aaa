import { describe, expect, it } from "vitest";
import { type Compactor, compact, type Result } from "../src/index.js";
import { refusal, textOf, throughJson } from "./support/checks.js";
import { codingSession, prose, user } from "./support/conversation.js";
import { reads } from "./support/fixtures.js";
import { body, compactorOf, foldsIn, history, replay } from "./support/loop.js";
import { violations } from "./support/wire-rules.js";

describe("a fold that is handed back", () => {
  const options = { budget: 6000, tokenizer: "o200k" } as const;
  const made = async () =>
    throughJson((await compactorOf().prepare(body(history))).fold) as Record<string, unknown> &
      NonNullable<Result<object>["fold"]>;

  it("lets a stateless caller send what a compactor would", async () => {
    const script = codingSession(2, 50);
    let fold: Result<object>["fold"];
    const stateless = {
      async prepare(input: object) {
        const result = await compactorOf().prepare(input, { fold });
        fold = result.fold && throughJson(result.fold);
        return result;
      },
    };
    const results = await replay(stateless as Pick<Compactor, "prepare">, script);
    expect(foldsIn(results).length).toBeGreaterThan(2);
    expect(results.map(({ request }) => request)).toEqual(
      (await replay(compactorOf(), script)).map(({ request }) => request),
    );
  });

  it("is ignored for another history", async () => {
    const other = body([user("Another task."), ...reads(40)]);
    expect(await compact(other, { ...options, fold: await made() })).toEqual(await compact(other, options));
  });

  it.each([
    ["a newer version", { version: 2 }, "newer keepfold"],
    ["a missing part", { covers: undefined }, "fold.covers"],
    ["a note of the wrong type", { note: 7 }, "fold.note"],
    ["a lost note", { note: "" }, "do not agree"],
    ["a kept message out of range", { kept: [{ message: 9999, reason: "skill" }] }, "do not agree"],
  ])("is refused with %s", async (_, damage, why) => {
    const error = await refusal(
      compact(body(history), { ...options, fold: { ...(await made()), ...damage } as never }),
    );
    expect(error).toMatchObject({ code: "INVALID_FOLD", message: expect.stringContaining(why) });
  });

  it.each([
    ["a note far over the budget", { note: prose(1, 9000) }],
    ["a note with a split character", { note: "Half \ud83d" }],
    [
      "cuts that name nothing",
      {
        cuts: [
          { message: 80, part: 99, keep: 0, hash: "" },
          { message: 999, part: 0, keep: 0, hash: "" },
        ],
      },
    ],
    ["a result kept without its call", { kept: [{ message: 2, reason: "skill" }] }],
    ["a compaction block that is not there", { compaction: 3 }],
  ])("with %s gives a sound request or is refused", (_, damage) => expectSoundOrRefused(damage));

  it("with a prefix past the end gives a sound request or is refused", () =>
    expectSoundOrRefused({ seen: { count: 9999, hash: "" }, covers: { count: 5000, hash: "" } }));

  async function expectSoundOrRefused(damage: object) {
    const result = await compact(body(history), { ...options, fold: { ...(await made()), ...damage } }).catch(
      (error) => {
        expect(error).toMatchObject({ code: "INVALID_FOLD" });
      },
    );
    if (!result) return;
    expect(violations("anthropic", result.request)).toEqual([]);
    expect(result.report.after.tokens).toBeLessThanOrEqual(6000);
    expect(textOf(result.request)).toContain(prose(39, 200));
  }
});
