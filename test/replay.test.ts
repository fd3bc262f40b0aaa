import { describe, expect, it } from "vitest";
import { Gauge } from "../src/compactor/gauge.js";
import { createCompactor } from "../src/index.js";
import { advise } from "../src/replay/advice.js";
import { masking, slidingWindow } from "../src/replay/baselines.js";
import { neededNames } from "../src/replay/needed-names.js";
import { tariffOf } from "../src/replay/prices.js";
import { type Replay, replay } from "../src/replay/replay.js";
import { emptyScore, type Score } from "../src/replay/score.js";
import { measureSession, openRecording } from "../src/replay/session.js";
import { pairCalls } from "../src/transcript/pairing.js";
import { codingSession, formats, listOf, say, step, toRequest, user, withList } from "./support/conversation.js";

const scoreOf = ({ scores }: Replay, policy: string) => scores.find((score) => score.policy === policy);
const words = (count: number) => " word".repeat(count);
const read = (path: string, result: string) => step({ calls: [{ name: "read", args: { path }, result }] });

describe("a case worked out by hand", () => {
  // " word" is one token and framing adds 5, so each message takes 100. The body adds 3.
  const script = [1, 2, 3, 4].flatMap(() => [user(words(95)), say(words(95))]);
  const recordings = [openRecording("tiny", toRequest("openai-chat", script))];
  const prices = { input: 10, cacheRead: 1, cacheWrite: 20 };

  it("prices no compaction", async () => {
    const found = await replay(recordings, { prices });
    expect(found.timeline.none).toEqual([103, 303, 503, 703]);
    // Each request reads the one before, and everything is written once.
    expect(found.scores).toMatchObject([{ cacheReadTokens: 103 + 303 + 503, cacheWriteTokens: 703, cacheBreaks: 0 }]);
    expect(found.scores[0].cost).toBeCloseTo((909 * 1 + 703 * 20) / 1e6, 10);
    expect(found.advice).toEqual({ verdict: "too-short" });
  });

  it("prices a sliding window", async () => {
    const window = scoreOf(await replay(recordings, { prices, budgets: [350] }), "window");
    // 103, 303, 303, 303: the last two find only the body and the first message in the cache.
    expect(window).toMatchObject({ peakTokens: 303, folds: 2, cacheBreaks: 2, refusals: 0 });
    expect(window).toMatchObject({ cacheReadTokens: 3 * 103, cacheWriteTokens: 103 + 3 * 200 });
    expect(window?.cost).toBeCloseTo((309 * 1 + 703 * 20) / 1e6, 10);
  });

  it("counts what cannot fit as refused", async () => {
    const found = await replay(recordings, { prices, budgets: [150] });
    expect(scoreOf(found, "window")).toMatchObject({ refusals: 3, cacheWriteTokens: 103, cacheReadTokens: 0 });
    expect(scoreOf(await replay(recordings, { budgets: [2] }), "keepfold")).toMatchObject({ refusals: 4, cost: 0 });
  });

  it("gives shares where one session has no price", async () => {
    const unknown = openRecording("other", toRequest("openai-chat", script, { model: "homemade" }));
    const found = await replay([...recordings, unknown], { budgets: [350], tokenizer: "o200k" });
    expect(found).toMatchObject({ unit: "relative", scores: { 0: { cost: 1 } } });
    expect(scoreOf(found, "window")?.cost).toBeCloseTo((309 * 0.1 + 703 * 1.25) / (909 * 0.1 + 703 * 1.25));
  });
});

describe("names", () => {
  const script = [
    user("Fix task_file.ts"),
    read("task_file.ts", "imports lib/early_module.ts and system_file.ts"),
    ...[1, 2, 3, 4].map(() => read("x", words(500))),
    read("/repo/lib/early_module.ts task_file.ts never_seen.ts system_file.ts", "ok"),
  ];
  const recording = openRecording("names", toRequest("anthropic", script, { system: "See system_file.ts" }));

  it("needs only those that the history had shown", () => {
    expect(neededNames(recording)).toEqual([["task_file.ts"], [], [], [], [], ["early_module.ts", "task_file.ts"]]);
  });

  it("judges only requests over the budget", async () => {
    const found = await replay([recording], { budgets: [2000], tokenizer: "o200k" });
    expect(scoreOf(found, "window")).toMatchObject({ namesNeeded: 2, namesKept: 1 });
    expect(scoreOf(found, "keepfold")).toMatchObject({ namesNeeded: 2, namesKept: 2 });
  });

  it("reads the responses' text where there are no tool calls", () => {
    const plain = toRequest("openai-chat", [user("Fix task_file.ts"), say("cat task_file.ts other_file.ts")]);
    expect(neededNames(openRecording("plain", plain))).toEqual([["task_file.ts"]]);
  });

  it("survives arguments of any depth", () => {
    const call = { id: "1", type: "function", function: { name: "f", arguments: "[".repeat(5e4) + "]".repeat(5e4) } };
    const messages = [
      { role: "user", content: "go" },
      { role: "assistant", tool_calls: [call] },
    ];
    expect(neededNames(openRecording("deep", messages))).toEqual([[]]);
  });
});

describe.each(formats)("a coding session in %s", (format) => {
  const body = toRequest(format, codingSession(1, 60), { system: "You write code." });
  const recording = openRecording("coding", body, { format });
  const budget = 12_000;

  it.each([slidingWindow, masking])("keeps the task and whole pairs within the budget: %o", async (policyFor) => {
    const session = await measureSession(recording, new Gauge({ tokenizer: "o200k" }));
    const { transcript, scale, preamble } = session;
    const policy = policyFor(session, budget);
    expect(session.peak.tokens).toBeGreaterThan(budget);
    for (const end of session.responses) {
      const sent = await policy(end);
      if ("refusal" in sent) throw new Error(sent.refusal);
      const { pairs, orphans } = pairCalls(sent.messages, transcript.format.rules.responseSpansMessages === true);
      expect([...orphans, ...pairs.filter(({ result }) => !result)]).toEqual([]);
      expect(sent.messages[0]).toBe(transcript.messages[0]);
      expect(sent.messages.at(-1)).toBe(transcript.messages[end - 1]);
      expect(sent.messages.reduce((sum, each) => sum + scale.message(each), preamble)).toBeLessThanOrEqual(budget);
    }
  });

  it("agrees with a compactor run on its own", async () => {
    const compactor = createCompactor({ budget, format, tokenizer: "o200k" });
    const reports = [];
    for (const end of recording.responses) {
      const history = listOf(body).slice(0, recording.transcript.lead.length + end);
      reports.push((await compactor.prepare(withList(body, history))).report);
    }
    const folds = reports.filter(({ outcome }) => outcome === "folded").length;
    const peakTokens = Math.max(...reports.map(({ after }) => after.tokens));
    const { scores } = await replay([recording], { budgets: [budget, 6000], tokenizer: "o200k" });
    expect(folds).toBeGreaterThan(0);
    expect(scores.at(-1)).toMatchObject({ policy: "keepfold", budget, folds, cacheBreaks: folds, peakTokens });
  });
});

it("tries budgets up to the window's, and finds where no compaction overflows", async () => {
  const script = [user("Go."), ...Array.from({ length: 5 }, () => read("x", words(3000)))];
  const found = await replay([openRecording("small", toRequest("openai-chat", script, { model: "gpt-4" }))]);
  expect(found.sessions).toMatchObject([{ window: 8192, overflowsAt: 4 }]);
  expect(found.scores[0].overflows).toBe(2);
  expect(found.advice.budget).toBe(Math.floor((8192 - 1024) * 0.95));
});

describe("prices", () => {
  it("follows the list's cache prices and tiers", () => {
    const tariff = tariffOf("anthropic/claude-sonnet-4.5");
    expect(tariff?.cost(100_000, 10_000)).toBeCloseTo(0.1 * 0.3 + 0.01 * 3.75);
    expect(tariff?.cost(300_000, 10_000)).toBeCloseTo(0.3 * 0.6 + 0.01 * 7.5);
  });

  it("fills in what overrides leave out", () => {
    expect(tariffOf("homemade")).toBeUndefined();
    expect(tariffOf("homemade", { input: 10 })?.rates).toEqual({ input: 10, cacheRead: 1, cacheWrite: 12.5 });
    expect(tariffOf("gpt-5", { cacheRead: 0 })?.rates).toEqual({ input: 1.25, cacheRead: 0, cacheWrite: 1.25 });
    expect(() => tariffOf("homemade", { cacheRead: 1 })).toThrow("input price");
  });
});

describe("advice", () => {
  const at = (budget: number, cost: number, more: Partial<Score> = {}) => ({
    ...emptyScore("keepfold", budget),
    ...{ cost, namesNeeded: 100, namesKept: 100, ...more },
  });
  const lossy = { namesKept: 90 };

  it.each([
    ["the largest near the cheapest", 0, [at(1, 30), at(2, 32), at(3, 40)], { verdict: "saves", budget: 2 }],
    ["no loss or refusal", 0, [at(1, 9, { refusals: 1 }), at(2, 20, lossy), at(3, 50)], { budget: 3 }],
    ["the largest without names", 0, [1, 2].map((n) => at(n, 30 * n, { namesNeeded: 0 })), { budget: 2 }],
    ["nothing for a small saving", 0, [at(1, 95)], { verdict: "too-short" }],
    ["a stated trade-off", 0, [at(1, 30, lossy), at(2, 99)], { verdict: "trade-off", budget: 1 }],
    ["nothing that refuses", 0, [at(1, 30, { refusals: 1 })], { verdict: "try-larger" }],
    ["smaller budgets", 0, [at(9, 100)], { verdict: "try-smaller" }],
    ["what fits the window", 1, [at(1, 99), at(2, 100, { overflows: 1 })], { verdict: "fits", budget: 1 }],
    ["the least loss", 1, [at(1, 30, lossy), at(2, 40, { namesKept: 80 })], { verdict: "best-effort", budget: 1 }],
  ])("chooses %s", (_, overflows, tried, expected) => {
    expect(advise({ ...emptyScore("none"), cost: 100, overflows }, tried, [1, 2, 3])).toMatchObject(expected);
  });
});
