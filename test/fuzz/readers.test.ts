import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { inspect } from "../../src/compactor/inspect.js";
import { compact } from "../../src/index.js";
import { readInput } from "../../src/logs/read-input.js";
import { restoreLongNumbers, shieldLongNumbers } from "../../src/transcript/long-numbers.js";
import { deepFreeze } from "../support/checks.js";
import { formats, png, prose, say, step, system, toRequest, user } from "../support/conversation.js";
import { mutated, runs, spliced, unlessRefused } from "./mutate.js";
import { SOUND_LOGS } from "./sound-logs.js";

const budget = 700;

it.each(formats)("a damaged request in %s is refused, or folded to one that needs no more work", async (format) => {
  const images = [png(9, 9)];
  const calls = ["Skill", "Bash"].map((name) => ({
    name,
    args: { command: "npm test" },
    result: prose(2, 150),
    images,
  }));
  const work = step({ text: "Reading.", thinking: "Hm.", calls });
  const script = [user("Go.", { images }), work, say("Done."), user("More."), system("Be brief."), work];
  const sound = toRequest(format, script, { system: "Hi.", tools: ["Skill"] });
  const options = { budget, format, tokenizer: "o200k" } as const;
  const property = fc.asyncProperty(mutated(sound), async (input) => {
    const result = await unlessRefused(() => compact(deepFreeze(input), options));
    if (!result?.fold) return;
    const again = await inspect(result.request, options, 0);
    expect(again.faults).toEqual([]);
    expect((await compact(result.request, options)).report.outcome).toBe("untouched");
  });
  await fc.assert(property, runs(60));
});

describe.each(Object.entries(SOUND_LOGS))("a log of %s", (source, records) => {
  const linesOf = (values: readonly unknown[]) => values.map((value) => JSON.stringify(value)).join("\n");

  async function readAndFold(text: string) {
    const input = await unlessRefused(() => readInput(text));
    if (!input) return;
    const folded = await unlessRefused(() => compact(input.request as object, { budget: 60, format: input.format }));
    expect(folded?.report.after.tokens ?? 0).toBeLessThanOrEqual(60);
  }

  it("with damaged records is read or refused", async () => {
    expect(readInput(linesOf(records)).source).toBe(source);
    await fc.assert(fc.asyncProperty(mutated(records).map(linesOf), readAndFold), runs(200));
  });

  it("with damaged text is read or refused", async () => {
    const pieces = ["\n", "\r\n", '"', "\\", "{", "}", "[", "]", ",", "\0", "\ufeff", "null"];
    await fc.assert(fc.asyncProperty(spliced(linesOf(records), pieces), readAndFold), runs(200));
  });
});

it("long numbers keep their digits, and nothing around them changes", () => {
  const long = fc.bigInt(-(10n ** 30n), 10n ** 30n).map(String);
  const text = fc.string({ unit: fc.oneof(long, fc.constantFrom('"', "\\", ":", ",", "\n", "\ufdd0x", "\ufdd01 ")) });
  const item = fc.oneof(
    long,
    fc.oneof(text, fc.double({ noNaN: true, noDefaultInfinity: true })).map((value) => JSON.stringify(value)),
  );
  const property = fc.property(fc.array(item), (items) => {
    const json = `[${items}]`;
    expect(restoreLongNumbers(JSON.stringify(JSON.parse(shieldLongNumbers(json))))).toBe(json);
  });
  fc.assert(property, runs(300));
});
