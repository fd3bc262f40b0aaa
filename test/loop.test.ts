import { describe, expect, it, vi } from "vitest";
import type { Result } from "../src/index.js";
import { textOf, throughJson } from "./support/checks.js";
import { codingSession, formats, listOf, prose, type Script, say, toRequest, user } from "./support/conversation.js";
import { read, reads } from "./support/fixtures.js";
import { body, compactorOf, foldsIn, history, replay, task } from "./support/loop.js";
import { violations } from "./support/wire-rules.js";

function expectExtends({ request }: Result<object>, earlier: Result<object>) {
  const prefix = listOf(earlier.request);
  expect(JSON.stringify(listOf(request).slice(0, prefix.length))).toBe(JSON.stringify(prefix));
}

describe("when to fold", () => {
  it.each([
    [undefined, 10_800],
    [0.5, 6000],
    [4000, 4000],
    [50_000, 12_000],
  ])("with a threshold of %s is just past %i tokens, and the fold goes well below", async (threshold, tokens) => {
    const results = await replay(compactorOf({ budget: 12_000, threshold }), [task, ...reads(100)]);
    const largest = Math.max(...results.map(({ report }) => report.after.tokens));
    expect(largest).toBeLessThanOrEqual(tokens);
    expect(largest).toBeGreaterThan(tokens - 300);
    for (const { report } of foldsIn(results)) expect(report.after.tokens).toBeLessThan(tokens * 0.4);
  });

  it.each(formats)("is rare over a long session in %s, and the prefix holds still in between", async (format) => {
    const script = codingSession(1, 120);
    const results = await replay(compactorOf({ budget: 16_000 }), script, (part) => toRequest(format, part));
    for (const [at, result] of results.entries()) {
      const earlier = results[at - 1];
      if (earlier && result.report.outcome !== "folded") expectExtends(result, earlier);
      expect(violations(format, result.request)).toEqual([]);
    }
    expect(foldsIn(results).length).toBeGreaterThan(2);
    expect(foldsIn(results).length).toBeLessThan(10);
    expect(textOf(results.at(-1)?.request)).toContain(textOf(script[0]).split("\n")[1]);
  });

  it.each([
    ["the system prompt alone is past the threshold", { threshold: 4000 }, 5000],
    ["pins alone are past the threshold", { threshold: 4000, pins: [prose(1, 5000)] }, 1],
    ["attachments refill the window", { threshold: 4000, attachments: [prose(1, 5000)] }, 1],
    ["the system prompt takes most of the budget", {}, 14_000],
  ])("is not every turn or two where %s", async (_, options, words) => {
    const render = (script: Script) => body(script, prose(2, words));
    const results = await replay(compactorOf({ budget: 20_000, ...options }), [task, ...reads(60, 150)], render);
    expect(foldsIn(results).length).toBeLessThanOrEqual(15);
  });

  it("is not again for a request that is sent again", async () => {
    const compactor = compactorOf({ threshold: 1000 });
    const input = body([...history, read(50, 20_000)]);
    const first = await compactor.prepare(input);
    const again = await compactor.prepare(throughJson(input));
    expect(again.report.outcome).toBe("reused");
    expect(again.request).toEqual(first.request);
  });

  it.each([
    ["the budget shrinks", { budget: 1200 }, "<keepfold-note>"],
    ["a pin is added", { pins: ["Never push."] }, "Never push."],
  ])("is at once where %s", async (_, options, text) => {
    const compactor = compactorOf();
    await compactor.prepare(body(history));
    const { request, report } = await compactor.prepare(body(history), options);
    expect(report.outcome).toBe("folded");
    expect(textOf(request)).toContain(text);
  });
});

describe("many conversations", () => {
  it("interleaved get what each would get alone, though they open alike", async () => {
    const scripts = [1, 2, 3].map((seed) => [task, ...reads(50, 200, seed * 100)]);
    const alone = await Promise.all(scripts.map((script) => replay(compactorOf(), script)));
    const shared = compactorOf();
    for (let at = 0; at <= 50; at++) {
      for (const [n, script] of scripts.entries()) {
        expect((await shared.prepare(body(script.slice(0, at + 1)))).request).toEqual(alone[n]?.[at]?.request);
      }
    }
  });

  it("with one history share no fold once they are named", async () => {
    const compactor = compactorOf({ hooks: { beforeFold: ({ conversation }) => `Notes of ${conversation}` } });
    await compactor.prepare(body(history), { conversation: "Ann" });
    const sent = textOf((await compactor.prepare(body(history), { conversation: "Bob" })).request);
    expect(sent).toContain("Notes of Bob");
    expect(sent).not.toContain("Notes of Ann");
  });

  it("are forgotten, oldest first, past maxMemory", async () => {
    const compactor = compactorOf({ maxMemory: 600_000 });
    const outcomeOf = async (n: number) =>
      (await compactor.prepare(body([user(`Task ${n}`), ...reads(30)]))).report.outcome;
    for (let n = 0; n < 60; n++) await outcomeOf(n);
    expect(await outcomeOf(59)).toBe("reused");
    expect(await outcomeOf(0)).toBe("folded");
  });

  it("keep the newest fold even where maxMemory is less than one needs", async () => {
    const results = await replay(compactorOf({ maxMemory: 1000 }), history);
    expect(foldsIn(results)).toHaveLength(foldsIn(await replay(compactorOf(), history)).length);
  });

  it("prepared at once with one history make one fold", async () => {
    let calls = 0;
    const afterFold = vi.fn();
    const compactor = compactorOf({ hooks: { beforeFold: async () => `Attempt ${calls++}`, afterFold } });
    const results = await Promise.all([1, 2, 3].map(() => compactor.prepare(body(history))));
    expect(new Set(results.map(({ request }) => JSON.stringify(request))).size).toBe(1);
    expect(afterFold).toHaveBeenCalledOnce();
  });

  it("lose no message that arrives while a fold is held up", async () => {
    let release = () => {};
    const held = new Promise<void>((resolve) => {
      release = resolve;
    });
    const beforeFold = vi.fn().mockReturnValueOnce(held);
    const compactor = compactorOf({ hooks: { beforeFold } });
    const longer = body([...history, say("Done."), user("One more thing.")]);
    const slow = compactor.prepare(body(history));
    await vi.waitFor(() => expect(beforeFold).toHaveBeenCalled());
    const quick = await compactor.prepare(longer);
    release();
    expect(textOf((await slow).request)).not.toContain("One more thing.");
    expect((await compactor.prepare(longer)).request).toEqual(quick.request);
  });
});

describe("a history that changes", () => {
  async function folded(input: object = body(history)) {
    const compactor = compactorOf();
    return { compactor, first: await compactor.prepare(input) };
  }

  it("in place, under the fold, gets a new note without the old words", async () => {
    const input = body(history);
    const { compactor } = await folded(input);
    Object.assign(input.messages[0] ?? {}, { content: "Find out why the import is slow." });
    const sent = textOf((await compactor.prepare(input)).request);
    expect(sent).toContain("why the import");
    expect(sent).not.toContain("why the export");
  });

  it("in place, deep inside the tail, is counted again", async () => {
    const input = body(history);
    const { compactor } = await folded(input);
    Object.assign(input.messages.at(-1)?.content[0] ?? {}, { content: prose(1, 9000) });
    const { request } = await compactor.prepare(input);
    expect(textOf(request)).toContain("cut by keepfold");
  });

  it("by pushing to the same array is followed", async () => {
    const [compactor, messages] = [compactorOf(), listOf(body([task]))];
    const expected = await replay(compactorOf(), history, (script) => listOf(body(script)));
    for (const [at, next] of listOf(body(history)).slice(1).entries()) {
      messages.push(next);
      if (at % 2 === 1) expect((await compactor.prepare(messages)).request).toEqual(expected[(at + 1) / 2]?.request);
    }
  });

  it("by branching after the fold keeps the prefix on both branches, and mixes nothing", async () => {
    const { compactor, first } = await folded();
    for (const [own, other] of [
      ["LEFT", "RIGHT"],
      ["RIGHT", "LEFT"],
      ["LEFT", "RIGHT"],
    ] as const) {
      const result = await compactor.prepare(body([...history, say("Which?"), user(own)]));
      expectExtends(result, first);
      expect(textOf(result.request)).not.toContain(other);
    }
  });

  it("by a rewind goes back to what was sent at that point", async () => {
    const script = [task, ...reads(80)];
    const compactor = compactorOf();
    const results = await replay(compactor, script);
    for (const at of [60, 45, 30, 5]) {
      expect((await compactor.prepare(body(script.slice(0, at + 1)))).request).toEqual(results[at]?.request);
    }
  });

  it("by a rewind into the folded part leaks nothing of what was undone", async () => {
    const { compactor, first } = await folded(body([...history, say("Done."), user("UNDONE"), ...reads(20, 200, 50)]));
    expect(textOf(first.request)).toContain("UNDONE");
    const { request } = await compactor.prepare(body([...history, say("Done."), user("Instead, stop.")]));
    expect(textOf(request)).not.toContain("UNDONE");
  });

  it.each(["anthropic", "openai-chat"] as const)("only in its system prompt keeps its fold in %s", async (format) => {
    const { compactor, first } = await folded(toRequest(format, history, { system: "It is Monday." }));
    const { request, fold } = await compactor.prepare(toRequest(format, history, { system: "It is Tuesday." }));
    expect(fold).toEqual(first.fold);
    expect(textOf(request)).toContain("It is Tuesday.");
  });

  const withLast = (edit: (blocks: object[]) => object[]) => (script: Script) => {
    const { messages, ...rest } = body(script);
    const content = messages.at(-1)?.content ?? [];
    const blocks = typeof content === "string" ? [{ type: "text", text: content }] : content;
    return { ...rest, messages: [...messages.slice(0, -1), { role: "user", content: edit(blocks) }] };
  };

  it.each([
    [
      "a cache marker that moves",
      withLast((blocks) => blocks.map((block) => ({ ...block, cache_control: { type: "ephemeral" } }))),
    ],
    [
      "a reminder that only the last message has",
      withLast((blocks) => [...blocks, { type: "text", text: "Be brief." }]),
    ],
  ])("by %s folds no more often than one that does not", async (_, render) => {
    const script = [task, ...reads(80)];
    const [plain, results] = [await replay(compactorOf(), script), await replay(compactorOf(), script, render)];
    expect(foldsIn(results)).toHaveLength(foldsIn(plain).length);
    expect(new Set(results.flatMap(({ fold }) => fold?.note ?? [])).size).toBe(foldsIn(plain).length);
    expect(listOf(results.at(-1)?.request ?? []).at(-1)).toEqual(render(script).messages.at(-1));
  });
});
