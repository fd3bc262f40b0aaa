import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import {
  generateText,
  type ModelMessage,
  simulateReadableStream,
  stepCountIs,
  streamText,
  wrapLanguageModel,
} from "ai";
import type { MockLanguageModelV3 } from "ai/test";
import { describe, expect, it } from "vitest";
import { keepfold } from "../../src/adapters/ai-sdk.js";
import { prose, toRequest, user } from "../support/conversation.js";
import { reads } from "../support/fixtures.js";
import { violations } from "../support/wire-rules.js";
import { lookup, SYSTEM } from "./scenario.js";
import { conformsWithMock, conformsWithProvider, type Respond, type Start } from "./suite.js";

type Model = Parameters<typeof wrapLanguageModel>[0]["model"];

const startWith =
  (hook: "middleware" | "prepareStep"): Start<Model> =>
  (model, options, stream) => {
    const { middleware, prepareStep, tools: recall } = keepfold(options);
    const tools = {
      lookup: { description: lookup.description, inputSchema: lookup.schema, execute: lookup.run },
      ...recall,
    };
    const compacting =
      hook === "middleware" ? { model: wrapLanguageModel({ model, middleware }) } : { model, prepareStep };
    return (conversation) => {
      let messages: ModelMessage[] = [];
      return {
        stored: async () => messages,
        async say(content) {
          messages.push({ role: "user", content });
          const providerOptions = { keepfold: { conversation }, openai: { store: false } };
          const call = { ...compacting, tools, system: SYSTEM, messages, providerOptions, stopWhen: stepCountIs(20) };
          const result = stream ? streamText(call) : await generateText(call);
          const added = "responseMessages" in result ? await result.responseMessages : (await result.response).messages;
          // As an application would load it for the next request.
          messages = JSON.parse(JSON.stringify([...messages, ...(added as ModelMessage[])]));
          return result.text;
        },
      };
    };
  };

/** For whichever version of the SDK the test file has made `ai` stand for. */
export function testAiSdk(Mock: typeof MockLanguageModelV3) {
  function mock(respond: Respond) {
    async function doGenerate({ prompt, tools }: Parameters<Model["doGenerate"]>[0]) {
      const { text, calls, inputTokens } = await respond({ messages: prompt, tools });
      const called = calls.map(
        ({ id, name, input }) =>
          ({ type: "tool-call", toolCallId: id, toolName: name, input: JSON.stringify(input) }) as const,
      );
      return {
        content: [...(text ? [{ type: "text", text } as const] : []), ...called],
        finishReason: { unified: calls.length > 0 ? "tool-calls" : "stop", raw: undefined } as const,
        usage: {
          inputTokens: { total: inputTokens, noCache: inputTokens, cacheRead: 0, cacheWrite: 0 },
          outputTokens: { total: 9, text: 9, reasoning: 0 },
        },
        warnings: [],
      };
    }
    return new Mock({
      doGenerate,
      async doStream(params) {
        const { content, finishReason, usage } = await doGenerate(params);
        const chunks = content.flatMap((part): object[] =>
          part.type === "text"
            ? ["start", "delta", "end"].map((stage) => ({ type: `text-${stage}`, id: "t", delta: part.text }))
            : [part],
        );
        const all = [...chunks, { type: "finish", finishReason, usage }] as never[];
        return { stream: simulateReadableStream({ chunks: all, initialDelayInMs: null, chunkDelayInMs: null }) };
      },
    });
  }

  describe("middleware", () => conformsWithMock<Model>(mock, startWith("middleware")));
  describe("prepareStep", () => conformsWithMock<Model>(mock, startWith("prepareStep")));

  const at = (url: string) => ({ baseURL: `${url}/v1`, apiKey: "dummy" });
  const providers: Record<string, (url: string) => Model> = {
    "a Claude that binds its thinking": (url) => createAnthropic(at(url))("claude-opus-5-5"),
    "OpenAI Responses": (url) => createOpenAI(at(url))("gpt-5"),
    "OpenAI Chat": (url) => createOpenAI(at(url)).chat("gpt-4.1"),
    Gemini: (url) => createGoogleGenerativeAI(at(url))("gemini-3-pro-preview"),
  };
  for (const [name, connect] of Object.entries(providers))
    conformsWithProvider(name, connect, startWith("prepareStep"));

  describe("one call", () => {
    const long = toRequest("ai-sdk", [user("Go."), ...reads(40)]).messages;
    async function sentFor(messages: ModelMessage[], providerOptions = {}) {
      const model = mock(async () => ({ text: "Done.", calls: [], inputTokens: 1 }));
      await generateText({ model, messages, providerOptions, prepareStep: keepfold({ budget: 4000 }).prepareStep });
      return model.doGenerateCalls[0] as (typeof model.doGenerateCalls)[number];
    }

    it("takes its own options, which the provider does not get", async () => {
      const { prompt, providerOptions } = await sentFor(long, { keepfold: { pins: ["Be brief."] }, other: { a: 1 } });
      expect(prompt[0]?.content).toEqual([{ type: "text", text: expect.stringContaining("Be brief.") }]);
      expect(violations("ai-sdk", prompt)).toEqual([]);
      expect(providerOptions).toEqual({ other: { a: 1 } });
      await expect(sentFor(long, { keepfold: { pin: "x" } })).rejects.toThrow("no option `pin`");
    });

    it("goes as it is where the provider holds the history", async () => {
      expect((await sentFor(long, { openai: { previousResponseId: "resp_1" } })).prompt).toHaveLength(long.length);
    });

    it("passes over a provider whose options are undefined, as the SDK does", async () => {
      expect((await sentFor(long, { openai: undefined })).prompt.length).toBeLessThan(long.length);
    });

    it("keeps the approval of a tool that the provider runs", async () => {
      const call = { type: "tool-call", toolCallId: "m", toolName: "mcp", input: {}, providerExecuted: true } as const;
      const approval = { type: "tool-approval-response", approvalId: "p", approved: true } as const;
      const { prompt } = await sentFor([
        ...long,
        { role: "assistant", content: [call, { type: "tool-approval-request", approvalId: "p", toolCallId: "m" }] },
        { role: "tool", content: [{ ...approval, providerExecuted: true }] },
      ]);
      expect(prompt.length).toBeLessThan(long.length);
      expect(prompt.at(-1)).toMatchObject({ role: "tool", content: [approval] });
    });

    it("makes room for a file by its size", async () => {
      const data = new TextEncoder().encode(prose(1, 8000));
      const content = [
        { type: "text", text: "Read it." } as const,
        { type: "file", data, mediaType: "text/plain" } as const,
      ];
      const { prompt } = await sentFor([{ role: "user", content }]);
      expect(prompt.at(-1)?.content.at(-1)).toMatchObject({ type: "text", text: "[file removed by keepfold]" });
    });
  });
}
