import { describe, expect, it, vi } from "vitest";
import { type CompactOptions, compact, createCompactor, type Report } from "../src/index.js";
import { refusal, textOf, withFate } from "./support/checks.js";
import { formats, listOf, prose, type Script, say, step, toRequest, user } from "./support/conversation.js";
import { read, reads } from "./support/fixtures.js";
import { recount } from "./support/recount.js";
import { violations } from "./support/wire-rules.js";

const task = user("Find out why the export is slow.");
const skill = (seed: number, words = 20) => read(seed, words, "Skill");
/** In this format a step of one call is two messages, so step `n` after the task is messages 2n+1 and 2n+2. */
const fold = async (script: Script, options: CompactOptions) => {
  const input = toRequest("anthropic", script);
  return { input, ...(await compact(input, { tokenizer: "o200k", ...options })) };
};
const keptOf = (input: object, report: Report) => withFate(report, "kept").map((at) => listOf(input)[at] ?? {});
const withReason = ({ messages }: Report, reason: string) =>
  messages.flatMap((message) => (message.reason === reason ? message.index : []));
const range = (from: number, to: number) => Array.from({ length: to - from }, (_, n) => from + n);

describe("the tail", () => {
  it.each(formats)("holds a response and all its results, or none of them, in %s", async (format) => {
    const calls = (n: number) => range(0, 3).flatMap((k) => read(3 * n + k, 40 + 30 * k).calls);
    const input = toRequest(format, [task, ...range(0, 30).map((n) => step({ text: "Reading.", calls: calls(n) }))]);
    const perStep = (listOf(input).length - 1) / 30;
    for (let budget = 1000; budget < 8000; budget += 700) {
      const { request, report } = await compact(input, { budget });
      expect(violations(format, request)).toEqual([]);
      expect((withFate(report, "folded").length - 1) % perStep).toBe(0);
    }
  });

  it("is measured in tokens, not in messages", async () => {
    const small = await fold([task, ...reads(600, 20)], { budget: 20_000 });
    const large = await fold([task, ...reads(40, 1000)], { budget: 20_000 });
    expect(withFate(small.report, "kept").length).toBeGreaterThan(10 * withFate(large.report, "kept").length);
  });

  it("ends at the first frame that does not fit, though older ones would", async () => {
    const { report } = await fold([task, ...reads(20, 10), read(50, 20_000), ...reads(3)], { budget: 16_000 });
    expect(withFate(report, "kept")).toEqual(range(43, 49));
  });

  it.each([undefined, 0.1, 0.2])("keeps close to a keepTailRatio of %s, and never more", async (keepTailRatio) => {
    const { input, report } = await fold([task, ...reads(100)], { budget: 24_000, keepTailRatio });
    const share = recount(keptOf(input, report)) / recount(input);
    expect(share).toBeLessThanOrEqual(keepTailRatio ?? 0.35);
    expect(share).toBeGreaterThan((keepTailRatio ?? 0.35) - 0.02);
  });

  it("leaves the note its share, whatever the ratio allows", async () => {
    const { report } = await fold([task, ...reads(200)], { budget: 20_000, keepTailRatio: 1 });
    expect(report.parts.messages).toBeLessThanOrEqual(10_000);
    expect(report.parts.messages).toBeGreaterThan(9000);
  });
});

describe("protected frames", () => {
  // The large frame ends the tail early, which leaves some of the shared budget.
  const rest = [read(90, 30_000), ...reads(2, 200, 91)];

  it.each([
    ["Skill", "skill", {}],
    ["TodoWrite", "to-do list", {}],
    ["AskUserQuestion", "question to the user", {}],
    ["Task", "sub-agent result", {}],
    ["lookup_case", "call to lookup_case", { protectedTools: ["lookup_case"] }],
    ["load_playbook", "skill", { toolRoles: { load_playbook: "skill" } }],
    ["Read", "marked by the caller", { protect: (_: unknown, index: number) => index === 2 }],
  ] as const)("include a call to %s as: %s", async (name, reason, options) => {
    const { input, request, report } = await fold([task, read(1, 50, name), ...rest], { budget: 20_000, ...options });
    expect(withReason(report, reason)).toEqual([1, 2]);
    expect(request.messages.slice(1, 3)).toEqual(input.messages.slice(1, 3));
  });

  it("are the newest eight at most, and the others are reported", async () => {
    const { report } = await fold([task, ...range(0, 11).map((n) => skill(n)), ...rest], { budget: 20_000 });
    expect(withReason(report, "skill")).toEqual(range(7, 23));
    expect(report.messages[1]).toMatchObject({ fate: "folded", reason: expect.stringContaining("only 8") });
  });

  it("are each kept only if they fit, and one that does not is folded and reported", async () => {
    const { request, report } = await fold([task, skill(1), skill(2, 12_000), skill(3), ...rest], { budget: 20_000 });
    expect(withReason(report, "skill")).toEqual([1, 2, 5, 6]);
    expect(report.messages[4]).toMatchObject({ fate: "folded", reason: expect.stringContaining("did not fit") });
    expect(textOf(request.messages[0])).toContain(prose(2, 6));
  });

  it("get only what the tail leaves", async () => {
    const plain = await fold([task, read(1, 500), ...reads(100)], { budget: 20_000 });
    const { report } = await fold([task, skill(1, 500), ...reads(100)], { budget: 20_000 });
    expect(withFate(report, "kept")).toEqual(withFate(plain.report, "kept"));
  });

  it.each(formats)("share one budget with the tail where they are few but large, in %s", async (format) => {
    const large = range(0, 8).map((n) => skill(100 + n, 1280));
    const input = toRequest(format, [task, ...large, ...reads(8, 7750), ...reads(30, 180, 10)]);
    const ordinary = toRequest(format, [task, ...large, ...reads(82, 810)]);
    for (const history of [input, ordinary]) {
      const total = recount(history);
      expect(total).toBeGreaterThan(85_000);
      expect(total).toBeLessThan(91_000);
      // Kept beside a full tail, the protected frames would bring the share to nearly half.
      expect(0.35 + recount(toRequest(format, large)) / total).toBeCloseTo(0.48, 1);

      const { request, report } = await compact(history, { budget: 80_000, tokenizer: "o200k" });
      expect(recount(keptOf(history, report)) / total).toBeLessThanOrEqual(0.35);
      expect(violations(format, request)).toEqual([]);
      const folded = withFate(report, "folded").map((at) => listOf(history)[at] ?? {});
      expect(violations(format, folded)).toEqual([]);
    }
  });
});

describe("the newest frame", () => {
  const giant = step({ calls: [{ name: "Bash", args: {}, result: `HEAD ${prose(1, 9000)} TAIL` }] });

  it("is kept exactly though it alone is over the tail's share", async () => {
    const { input, request } = await fold([task, ...reads(30), read(50, 4500)], { budget: 12_000, keepTailRatio: 0.1 });
    expect(request.messages.slice(1)).toEqual(input.messages.slice(-2));
  });

  it.each(formats)("is cut to head and tail where it would crowd out the note, in %s", async (format) => {
    const { request, report } = await compact(toRequest(format, [task, ...reads(30), giant]), { budget: 4000 });
    expect(textOf(listOf(request).at(-1))).toMatch(/HEAD .*\d+ characters cut by keepfold.* TAIL/s);
    expect(report.messages.at(-1)).toMatchObject({ fate: "shortened" });
    expect(report.parts.note).toBeGreaterThan(1000);
  });

  it("has its largest result cut, and a small one beside it left whole", async () => {
    const { request } = await fold([task, step({ calls: [...read(2, 100).calls, ...giant.calls] })], { budget: 2000 });
    expect(textOf(request)).toContain(prose(2, 100));
  });

  it("is never cut inside a character", async () => {
    const emoji = step({ calls: [{ name: "Read", args: {}, result: "🚀𠮷".repeat(2000) }] });
    for (const budget of range(500, 510)) {
      expect(violations("anthropic", (await fold([task, emoji], { budget })).request)).toEqual([]);
    }
  });

  it("stays exact under oversize: refuse, at the note's expense or not at all", async () => {
    const script = [task, ...reads(30), giant];
    const { input, request } = await fold(script, { budget: 11_000, oversize: "refuse" });
    expect(request.messages.at(-1)).toBe(input.messages.at(-1));
    expect(await refusal(fold(script, { budget: 4000, oversize: "refuse" }))).toMatchObject({ code: "OVER_BUDGET" });
  });

  describe.each(formats)("while it waits for a result in %s", (format) => {
    const waiting = step({ calls: [...read(1, 1500).calls, { name: "Write", args: { content: prose(2, 1500) } }] });
    const input = toRequest(format, [task, ...reads(30), waiting]);
    const length = listOf(toRequest(format, [waiting])).length;

    it("stays as it is, with no result made up", async () => {
      const { request, report } = await compact(input, { budget: 4000, tokenizer: "o200k" });
      expect(listOf(request).slice(-length)).toEqual(listOf(input).slice(-length));
      expect(report.repairs).toEqual([]);
    });

    it("is refused where it cannot fit", async () => {
      expect(await refusal(compact(input, { budget: 3000 }))).toMatchObject({ code: "OVER_BUDGET" });
    });
  });
});

describe("order", () => {
  const history = [task, skill(1), read(2, 30_000), read(3, 20)];
  const options = { budget: 20_000, attachments: ["ATTACHED"], hooks: { beforeFold: async () => ["HOOKED"] } };
  const expectInOrder = (request: object, texts: string[]) => {
    const places = texts.map((text) => textOf(listOf(request)).lastIndexOf(text));
    expect(places).not.toContain(-1);
    expect(places).toEqual(places.toSorted((a, b) => a - b));
  };

  it.each(formats)("is marker, note, protected frames, tail, attachments, hook results in %s", async (format) => {
    const { request } = await compact(toRequest(format, [...history, say("Done."), user("NEWEST")]), options);
    const texts = ["<keepfold-note>", task.text, "</keepfold-note>", prose(1, 20), prose(3, 20), "NEWEST"];
    expectInOrder(request, [...texts, "ATTACHED", "HOOKED"]);
    expect(violations(format, request)).toEqual([]);
  });

  it.each(formats)("has attachments beside the note where results come last in %s", async (format) => {
    const input = toRequest(format, history);
    const { request } = await compact(input, options);
    expectInOrder(request, ["</keepfold-note>", "ATTACHED", "HOOKED", prose(1, 20), prose(3, 20)]);
    expect(listOf(request).at(-1)).toBe(listOf(input).at(-1));
  });

  it("makes room for attachments within the budget", async () => {
    const attachment = prose(9, 1500);
    const { request } = await fold([task, ...reads(40)], { budget: 3000, attachments: [attachment] });
    expect(textOf(request)).toContain(attachment);
    expect(recount(request)).toBeLessThanOrEqual(3000);
  });
});

describe("hooks", () => {
  const input = toRequest("anthropic", [task, ...reads(40)]);

  it("run once before and once after a fold, and not otherwise", async () => {
    const hooks = { beforeFold: vi.fn(), afterFold: vi.fn() };
    const compactor = createCompactor({ budget: 4000, hooks });
    await compactor.prepare(toRequest("anthropic", [task]));
    const { fold, report } = await compactor.prepare(input, { conversation: "a" });
    await compactor.prepare(input, { conversation: "a" });
    expect(hooks.beforeFold.mock.calls).toEqual([[{ request: input, conversation: "a", budget: 4000 }]]);
    expect(hooks.afterFold.mock.calls).toEqual([[{ fold, report, conversation: "a" }]]);
    expect(hooks.beforeFold).toHaveBeenCalledBefore(hooks.afterFold);
  });

  it.each(["beforeFold", "afterFold"])("fail the call when %s throws", async (name) => {
    const cause = new Error("disk full");
    const error = await refusal(compact(input, { budget: 4000, hooks: { [name]: () => Promise.reject(cause) } }));
    expect(error).toMatchObject({ code: "HOOK_FAILED", cause, message: `the ${name} hook failed: disk full` });
  });

  it("cannot push the request over its budget", async () => {
    const hooks = { beforeFold: () => prose(1, 5000), afterFold: vi.fn() };
    const error = await refusal(compact(input, { budget: 4000, hooks }));
    expect(error).toMatchObject({ code: "OVER_BUDGET", message: expect.stringContaining("attachments") });
    expect(hooks.afterFold).not.toHaveBeenCalled();
  });
});

describe("the evaluator", () => {
  const script = [task, ...reads(10)];
  const long = prose(1, 3000);
  const largest = async (input: object, options: CompactOptions = {}) => {
    const { code, message } = await refusal(compact(input, { budget: 2000, ...options }));
    expect(code).toBe("OVER_BUDGET");
    return /^[^\n]* \d+ tokens, over the budget of 2000: (.+?) \d{4}\b[^\n]*$/.exec(message)?.[1];
  };

  it.each(formats)("names what fills the budget in %s, largest first", async (format) => {
    expect(await largest(toRequest(format, script, { system: long }))).toBe("system");
    expect(await largest(toRequest(format, script), { pins: [long] })).toContain("pins");
    const open = toRequest(format, [...script, step({ calls: [{ name: "Write", args: { long } }] })], {
      system: "Hi.",
    });
    expect(await largest(open)).toBe(`message ${listOf(open).length - 1} (assistant)`);
  });

  it("names the tools where they fill it", async () => {
    expect(await largest(toRequest("anthropic", script, { tools: [{ name: "Read", description: long }] }))).toBe(
      "tools",
    );
  });

  it.each([
    ["pins", { pins: [long] }],
    ["attachments", { attachments: [long] }],
  ])("names the %s, not the short user message that they are joined to", async (name, options) => {
    const input = toRequest("anthropic", [...script, say(prose(2, 500)), task]);
    expect(await largest(input, { ...options, oversize: "refuse" })).toContain(name);
  });

  it("names the attachments, not the pins, where both are given", async () => {
    expect(await largest(toRequest("anthropic", script), { pins: ["Be kind."], attachments: [long] })).toContain(
      "attachments",
    );
  });

  it("recounts with the caller's counter, even one that is not additive", async () => {
    const countTokens = (text: string) => Math.ceil(text.length ** 1.2 / 10);
    const { request, report } = await compact(toRequest("openai-chat", [task, ...reads(60)]), {
      budget: 6000,
      countTokens,
    });
    const counted = request.messages.reduce((sum, { content }) => sum + countTokens(textOf(content)), 0);
    expect(counted).toBeLessThanOrEqual(report.after.tokens);
    expect(report.after.tokens).toBeLessThanOrEqual(6000);
  });

  it("states that there is nothing to fold, past the threshold and within the budget", async () => {
    const compactor = createCompactor({ budget: 50_000, threshold: 1000, oversize: "refuse" });
    const input = toRequest("anthropic", [task, read(1, 3000)]);
    const { request, report } = await compactor.prepare(input);
    expect(report.outcome).toBe("nothing-to-fold");
    expect(request).toBe(input);
  });
});
