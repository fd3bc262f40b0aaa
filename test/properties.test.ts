import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { type CompactOptions, compact, createCompactor, KeepfoldError, type Result } from "../src/index.js";
import { brokenScript, healthyScript } from "./support/arbitraries.js";
import { deepFreeze, textOf, throughJson } from "./support/checks.js";
import { endsOpen, type Format, formats, listOf, prose, type Script, toRequest } from "./support/conversation.js";
import { recount, tokensIn } from "./support/recount.js";
import { violations } from "./support/wire-rules.js";

// For a longer search: PROPERTY_RUNS=2000 PROPERTY_SEED=7 npx vitest run test/properties.test.ts --testTimeout 0
const numRuns = Number(process.env.PROPERTY_RUNS ?? 30);
const seed = Number(process.env.PROPERTY_SEED ?? 1);
const search = (format: Format, share = 1) => ({
  numRuns: Math.ceil(numRuns * share),
  seed: seed * formats.length + formats.indexOf(format),
  // Shrinking a long script takes minutes, and the seed replays a failure anyway.
  endOnFailure: true,
});

const between = (min: number, max: number) => fc.noBias(fc.integer({ min, max }));
const budgets = fc.oneof(between(1, 400), between(400, 2000), between(2000, 8000), between(8000, 40_000));
const pinLists = fc.subarray(["Never push to main.", "只用中文回答 🚀", `Two lines:\n  ${prose(1, 40)}`]);
const preamble = { system: prose(2, 60), tools: ["Read", "Write", "Bash"] };

function requestOf(format: Format, script: Script, isBare: boolean): object {
  const body = toRequest(format, script, preamble);
  return deepFreeze(isBare ? listOf(body) : body);
}

/** The refusal for want of room as undefined. Any other error fails the test. */
const unlessOverBudget = <T>(promise: Promise<T>) =>
  promise.catch((error: unknown) => {
    if (error instanceof KeepfoldError && error.code === "OVER_BUDGET") return undefined;
    throw error;
  });

/** The smallest note has its markers and labels, and the opening of the task and of the newest request. */
const LEAST_NOTE = { tokens: 70, opening: 120 };
/** No model is counted at more than this many of its tokens to one of o200k. */
const HIGHEST_RATIO = 1.9;

/** A refusal is in order only where system, tools, pins, the smallest note and a frame that waits for results fill the budget. */
function expectNoRoom(format: Format, script: Script, isBare: boolean, options: CompactOptions) {
  const { budget, pins = [], tokenizer } = options;
  const fixed = script.filter((entry, at) => entry.kind === "system" || (at === script.length - 1 && endsOpen(script)));
  const asked = script.flatMap((entry) => (entry.kind === "user" && entry.text.trim() ? entry.text : []));
  const openings = [asked[0], asked.at(-1)].map((text) => text?.slice(0, LEAST_NOTE.opening));
  const text = recount(requestOf(format, fixed, isBare)) + tokensIn([...pins, ...openings].join("\n"));
  expect(budget).toBeLessThan(
    (text + 8 * (fixed.length + pins.length) + LEAST_NOTE.tokens) * (tokenizer ? 1 : HIGHEST_RATIO),
  );
}

function expectSound(format: Format, input: object, { request, report }: Result<object>, budget: number) {
  expect(recount(request)).toBeLessThanOrEqual(report.after.tokens);
  expect(report.after.tokens).toBeLessThanOrEqual(budget);
  expect(Array.isArray(request)).toBe(Array.isArray(input));
  expect(report.messages.map(({ index }) => index)).toEqual([...listOf(input).keys()]);
  expect(report.format).toBe(format);
}

/** What is reported as kept is there, and what is there exactly is not reported as gone. */
function expectHonestFates(input: object, { request, report }: Result<object>) {
  const sent = textOf(request);
  const own = new Set(listOf(request));
  for (const [index, message] of listOf(input).entries()) {
    const { fate, reason } = report.messages[index] ?? {};
    expect(reason).toBeTruthy();
    if (own.has(message)) expect(fate).toBe("kept");
    if (fate !== "kept" || own.has(message)) continue;
    const lost = textOf(message.content ?? message.parts ?? message.output)
      .split("\n")
      .filter((line) => !sent.includes(line.trim()));
    expect(lost, `message ${index}`).toEqual([]);
  }
}

describe.each(formats)("%s", (format) => {
  const settings = fc.record({
    budget: budgets,
    pins: pinLists,
    tokenizer: fc.constantFrom("o200k" as const, undefined),
    keepTailRatio: fc.constantFrom(undefined, 0, 0.1, 1),
  });

  it.each([
    ["healthy", healthyScript],
    ["broken", brokenScript],
  ])("a %s history fits and is valid, or cannot fit", async (health, scripts) => {
    const property = fc.asyncProperty(scripts, settings, fc.boolean(), async (script, drawn, isBare) => {
      const input = requestOf(format, script, isBare);
      const options = { ...drawn, format };
      const result = await unlessOverBudget(compact(input, options));
      if (!result) return expectNoRoom(format, script, isBare, options);

      const { request, report, fold } = result;
      expectSound(format, input, result, options.budget);
      expect(request === input).toBe(report.outcome === "untouched");
      if (request === input) return;
      expect(violations(format, request, { allowOpenEnd: endsOpen(script) })).toEqual([]);
      expectHonestFates(input, result);
      if (health === "healthy") expect(report.repairs).toEqual([]);
      for (const pin of options.pins) expect(textOf(request)).toContain(pin);

      const bytes = JSON.stringify(request);
      expect(JSON.stringify(await compact(throughJson(input), options))).toBe(JSON.stringify(result));
      const resumed = await compact(throughJson(input), { ...options, fold: throughJson(fold) });
      expect(resumed.report.outcome).toBe("reused");
      expect(JSON.stringify(resumed.request)).toBe(bytes);
    });
    await fc.assert(property, search(format));
  });

  it("a request that just fits comes back untouched, and with one token less it does not", async () => {
    const property = fc.asyncProperty(healthyScript, fc.boolean(), async (script, isBare) => {
      const input = requestOf(format, script, isBare);
      const budget = (await compact(input, { format, budget: 1e9 })).report.after.tokens;
      const { request, report, fold } = await compact(input, { format, budget });
      expect(request).toBe(input);
      expect(fold).toBeUndefined();
      expect(report.messages.every(({ fate }) => fate === "kept")).toBe(true);
      const tight = await unlessOverBudget(compact(input, { format, budget: budget - 1 }));
      if (tight) expectSound(format, input, tight, budget - 1);
    });
    await fc.assert(property, search(format, 1 / 3));
  });

  it("a loop sends an identical prefix between folds, with or without a compactor's memory", async () => {
    const scripts = fc.oneof(healthyScript, brokenScript);
    const property = fc.asyncProperty(scripts, between(800, 8000), pinLists, async (script, budget, pins) => {
      const options = { format, budget, pins };
      const compactor = createCompactor(options);
      let previous: Result<object> | undefined;
      for (const [at, entry] of script.entries()) {
        const history = script.slice(0, at + 1);
        // An agent calls the model only after the user's words or a full set of results.
        if (entry.kind === "system" || endsOpen(history) || (entry.kind === "step" && !entry.calls.length)) continue;
        const input = requestOf(format, history, false);
        const result = await unlessOverBudget(compactor.prepare(input));
        if (!result) return expectNoRoom(format, history, false, options);

        expectSound(format, input, result, budget);
        const { request, report } = result;
        if (result.fold) expect(violations(format, request)).toEqual([]);
        if (result.fold) for (const pin of pins) expect(textOf(request)).toContain(pin);
        if (previous && report.outcome !== "folded" && report.repairs.length === 0) {
          // Anthropic takes no user turn after a system message (A11), so one that came last has to move behind it.
          const yields = (format === "anthropic" || format === "bedrock") && entry.kind === "user";
          const all = listOf(previous.request);
          const sent = all.slice(0, all.findLastIndex(({ role }) => !yields || role !== "system") + 1);
          // Where the newest frame was folded too, the user's next words join the note's message.
          const isNoteLast = previous.report.messages.every(({ fate, role }) => fate === "folded" || role === "system");
          if (isNoteLast && entry.kind === "user") expect(textOf(request)).toContain(previous.fold?.note);
          else expect(JSON.stringify(listOf(request).slice(0, sent.length))).toBe(JSON.stringify(sent));
        }
        const fold = previous?.fold && throughJson(previous.fold);
        const stateless = await createCompactor(options).prepare(input, { fold });
        expect(JSON.stringify(stateless.request)).toBe(JSON.stringify(request));
        previous = result;
      }
    });
    await fc.assert(property, search(format, 1 / 5));
  });
});
