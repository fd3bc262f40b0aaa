import { generateText, jsonSchema, type ModelMessage, stepCountIs, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { compact, createCompactor } from "../../src/index.js";
import { textOf } from "../support/checks.js";
import { png, prose } from "../support/conversation.js";
import { filler, foldEveryWay, keptCounts } from "../support/fixtures.js";
import { recount } from "../support/recount.js";

const task: ModelMessage = { role: "user", content: "Find out why the export is slow." };
const work = (name: string, steps = 16) => filler("ai-sdk", name, steps) as ModelMessage[];
const call = { type: "tool-call", toolCallId: "own", toolName: "deploy", input: { env: "staging" } } as const;
const resultOf = (output: unknown) =>
  ({ role: "tool", content: [{ type: "tool-result", toolCallId: "own", toolName: "deploy", output }] }) as ModelMessage;

/** A model that calls `read` so many times and then answers. */
function mockModel(calls = 0) {
  let turn = 0;
  return new MockLanguageModelV3({
    modelId: "gpt-4.1",
    doGenerate: async () => {
      const isDone = turn++ >= calls;
      return {
        content: isDone
          ? [{ type: "text", text: "Done." }]
          : [{ type: "tool-call", toolCallId: `c${turn}`, toolName: "read", input: `{"seed":${turn}}` }],
        finishReason: { unified: isDone ? "stop" : "tool-calls", raw: undefined },
        usage: {
          inputTokens: { total: undefined, noCache: undefined, cacheRead: undefined, cacheWrite: undefined },
          outputTokens: { total: 1, text: 1, reasoning: undefined },
        },
        warnings: [],
      };
    },
  });
}

const read = tool({
  description: "Reads a file.",
  inputSchema: z.object({ seed: z.number().describe(prose(1, 200)) }),
  execute: async ({ seed }) => ({ lines: [prose(seed, 300)] }),
});

describe("generateText", () => {
  it("takes folded parameters as they are, model and tools included", async () => {
    const params = { model: mockModel(), tools: { read }, system: "Be brief.", messages: [task, ...work("a")] };
    const { request, report } = await compact(params, { budget: 2000 });
    expect(report).toMatchObject({ format: "ai-sdk", model: "gpt-4.1", outcome: "folded" });
    expect((await generateText(request)).text).toBe("Done.");
    expect(textOf(params.model.doGenerateCalls[0]?.prompt)).toContain("<keepfold-note>");
  });

  it("stays within the budget over a long run through prepareStep", async () => {
    const model = mockModel(40);
    const compactor = createCompactor({ budget: 3000, model: "gpt-4.1" });
    const { steps } = await generateText({
      model,
      tools: { read },
      messages: [task],
      stopWhen: stepCountIs(50),
      prepareStep: async ({ messages }) => ({ messages: (await compactor.prepare(messages)).request }),
    });
    expect(steps).toHaveLength(41);
    const prompts = model.doGenerateCalls.map(({ prompt }) => prompt);
    for (const prompt of prompts) expect(recount(prompt)).toBeLessThanOrEqual(3000);
    expect(new Set(prompts.map(([first]) => textOf(first))).size).toBeLessThan(10);
    expect(textOf(prompts.at(-1))).toContain(task.content);
  });

  it("accepts a history whose aborted call was repaired", async () => {
    const messages: ModelMessage[] = [task, ...work("a"), { role: "assistant", content: [call] }, task];
    await expect(generateText({ model: mockModel(), messages })).rejects.toThrow(/missing/i);
    const { request } = await compact(messages, { budget: 3000 });
    expect((await generateText({ model: mockModel(), messages: request })).text).toBe("Done.");
  });
});

describe("approvals", () => {
  const asked: ModelMessage = {
    role: "assistant",
    content: [call, { type: "tool-approval-request", approvalId: "ap", toolCallId: "own" }],
  };
  const approved: ModelMessage = {
    role: "tool",
    content: [{ type: "tool-approval-response", approvalId: "ap", approved: true }],
  };

  it("are left last, so that the SDK still runs the tool", async () => {
    for (const { request } of await foldEveryWay("ai-sdk", [task, ...work("a"), asked, approved], {
      attachments: ["a.ts"],
    })) {
      const ran: unknown[] = [];
      const deploy = tool({
        inputSchema: z.object({ env: z.string() }),
        needsApproval: true,
        execute: async (input) => ran.push(input),
      });
      await generateText({ model: mockModel(), tools: { deploy }, messages: request });
      expect(ran).toEqual([call.input]);
    }
  });

  it("stay or go with their call and its result", async () => {
    const run = [asked, approved, resultOf({ type: "text", value: prose(1, 200) })];
    expect(keptCounts(await foldEveryWay("ai-sdk", [task, ...work("a", 40), ...run, ...work("b", 1)]), run)).toEqual([
      0, 3,
    ]);
  });
});

it.each([
  ["json", { rows: [prose(1, 3000)] }, "text"],
  ["error-json", { message: prose(1, 3000) }, "error-text"],
  ["error-text", prose(1, 3000), "error-text"],
  ["content", [{ type: "text", text: prose(1, 3000) }], "content"],
])("shortens a result of type %s to a valid one that is still an error or not", async (type, value, shortened) => {
  const messages = [task, { role: "assistant", content: [call] }, resultOf({ type, value })];
  for (const { request } of await foldEveryWay("ai-sdk", messages)) {
    expect(request.at(-1)).toMatchObject({ content: [{ output: { type: shortened } }] });
  }
});

it("leaves a call that the provider ran in the assistant's message, with no result owed", async () => {
  const hosted = {
    role: "assistant",
    content: [
      { ...call, providerExecuted: true },
      { type: "text", text: "Found." },
    ],
  };
  expect(keptCounts(await foldEveryWay("ai-sdk", [task, ...work("a"), hosted, task]), [hosted])).toEqual([1]);
});

describe("file data", () => {
  const bytes = Buffer.from(png(280, 280, 200_000), "base64");

  it.each([
    ["a Buffer", bytes],
    ["a Uint8Array", new Uint8Array(bytes)],
    ["an ArrayBuffer", new Uint8Array(bytes).buffer],
    ["a URL", new URL("https://example.com/chart.png")],
  ])("given as %s is priced as an image and handed back as the same object", async (_, image) => {
    const newest = {
      role: "user",
      content: [
        { type: "text", text: "And this? \ud83d" },
        { type: "image", image },
      ],
    };
    const options = { budget: 4000, model: "claude-sonnet-4-5", keepTailRatio: 0 };
    const { request } = await compact([task, ...work("a"), newest], options);
    expect((request as (typeof newest)[]).at(-1)?.content.at(-1)?.image).toBe(image);
  });
});

it("counts a tool set by its JSON Schema, whether that comes from zod or is given", async () => {
  const given = tool({
    description: read.description,
    inputSchema: jsonSchema(z.toJSONSchema(read.inputSchema as z.ZodType) as never),
  });
  for (const tools of [{ read }, { read: given }]) {
    const { report } = await compact({ tools, messages: [task] }, { budget: 4000, tokenizer: "o200k" });
    expect(report.parts.tools).toBeGreaterThan(220);
    expect(report.parts.tools).toBeLessThan(330);
  }
});
