import { spawnSync } from "node:child_process";
import type { MessageCreateParams } from "@anthropic-ai/sdk/resources/messages";
import type { Tool as GeminiTool } from "@google/genai";
import { generateText, stepCountIs } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import type { ChatCompletionTool } from "openai/resources/chat/completions";
import type { Tool as ResponsesTool } from "openai/resources/responses/responses";
import { expect, it, onTestFinished } from "vitest";
import { compact, createCompactor, type Fold } from "../src/index.js";
import { openStore, RECALL_TOOL, recallTool } from "../src/recall/index.js";
import { listOf, prose, say, toRequest, user } from "./support/conversation.js";

const script = Array.from({ length: 40 }, (_, at) => [
  say(`${prose(at, 200)} ticket${at} ${prose(at + 50, 200)}`),
  user("Go on."),
]);
const history = [user("Help me."), ...script.flat()];

async function options() {
  const store = await openStore(":memory:");
  onTestFinished(() => store.close());
  return { budget: 4000, tokenizer: "o200k", store } as const;
}

it.each([
  ["anthropic", { tools: [recallTool("anthropic")] satisfies MessageCreateParams["tools"] }],
  ["openai-chat", { tools: [recallTool("openai-chat") satisfies ChatCompletionTool] }],
  ["openai-responses", { tools: [recallTool("openai-responses") satisfies ResponsesTool] }],
  ["gemini", { tools: [recallTool("gemini") satisfies GeminiTool] }],
  ["gemini", { config: { tools: [recallTool("gemini")] } }],
] as const)("is noticed among the tools of a request in %s", async (format, tools) => {
  const { fold } = await compact({ ...toRequest(format, history), ...tools }, { ...(await options()), format });
  expect(fold?.note).toContain(RECALL_TOOL);
});

it("runs in the AI SDK's loop", async () => {
  const settings = await options();
  const compactor = createCompactor(settings);
  const usage = {
    inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 },
    outputTokens: { total: 1, text: 1, reasoning: 0 },
  };
  const model = new MockLanguageModelV3({
    doGenerate: async ({ prompt }) => ({
      content:
        prompt.at(-1)?.role === "tool"
          ? [{ type: "text", text: "Found it." }]
          : [{ type: "tool-call", toolCallId: "1", toolName: RECALL_TOOL, input: '{"query":"ticket3"}' }],
      finishReason: { unified: prompt.at(-1)?.role === "tool" ? "stop" : "tool-calls", raw: undefined },
      usage,
      warnings: [],
    }),
  });
  let fold: Fold | undefined;
  const tools = recallTool("ai-sdk", (input) => settings.store.recall(fold, input));
  const { text } = await generateText({
    model,
    tools,
    messages: listOf(toRequest("ai-sdk", history)) as never,
    stopWhen: stepCountIs(3),
    async prepareStep({ messages }) {
      const prepared = await compactor.prepare({ messages, tools });
      fold = prepared.fold;
      return { messages: prepared.request.messages };
    },
  });
  expect(text).toBe("Found it.");
  expect(fold?.note).toContain(RECALL_TOOL);
  expect(model.doGenerateCalls[0]?.tools).toMatchObject([{ name: RECALL_TOOL, inputSchema: { type: "object" } }]);
  expect(JSON.stringify(model.doGenerateCalls[1]?.prompt.at(-1))).toMatch(/#\d+[a-z]{4} \(assistant.*ticket3/);
});

it("has the types that each SDK asks for", () => {
  const flags = "--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --target es2024 --types node";
  const args = ["node_modules/typescript/bin/tsc", ...flags.split(" "), "test/recall-tool.test.ts"];
  expect(spawnSync(process.execPath, args, { encoding: "utf8" })).toMatchObject({ status: 0, stdout: "" });
});
