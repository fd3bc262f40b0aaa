import { AIMessage, type BaseMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { fakeModel } from "@langchain/core/testing";
import { createAgent, toolStrategy } from "langchain";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { type AdapterOptions, keepfold } from "../../src/adapters/langchain.js";
import type { Report } from "../../src/index.js";
import { png, prose } from "../support/conversation.js";
import { start } from "./langchain-start.js";
import { conformsWithMock, type Respond } from "./suite.js";

/** LangChain's fake answers at once and from a queue, so this one takes over only its answering. */
function mock(respond: Respond) {
  const model = fakeModel();
  let tools: unknown;
  model.bindTools = (bound) => {
    tools = bound.map(({ name, description }) => ({ name, description }));
    return model;
  };
  model._generate = async (given) => {
    const messages = given.map((message) => [message.content, AIMessage.isInstance(message) && message.tool_calls]);
    const { text = "", calls, inputTokens } = await respond({ messages, tools });
    const message = new AIMessage({
      content: text,
      tool_calls: calls.map(({ id, name, input }) => ({ id, name, args: input })),
      usage_metadata: { input_tokens: inputTokens, output_tokens: 9, total_tokens: inputTokens + 9 },
    });
    return { generations: [{ text, message }] };
  };
  return model;
}

conformsWithMock(mock, start);

describe("messages", () => {
  const task = () => new HumanMessage("Go.");
  const call = (id: string, args = {}) => ({ type: "tool_call" as const, id, name: "read", args });
  const result = (id: string, content: BaseMessage["content"]) =>
    new ToolMessage({ tool_call_id: id, name: "read", content });
  const asks = (id: string) => new AIMessage({ content: "", tool_calls: [call(id)] });
  const work = () => Array.from({ length: 60 }, (_, n) => [asks(`c${n}`), result(`c${n}`, prose(n, 200))]).flat();
  const long = prose(1, 12_000);
  const cut = expect.stringContaining("cut by keepfold");
  const image = { type: "image", mimeType: "image/png", data: png(64, 48) };

  async function sentFor(messages: BaseMessage[], options: AdapterOptions = {}) {
    const model = fakeModel().respond(new AIMessage("Done."));
    const before = JSON.stringify(messages.map(({ content }) => content));
    await createAgent({ model, middleware: [keepfold({ budget: 10_000, ...options })] }).invoke({ messages });
    expect(JSON.stringify(messages.map(({ content }) => content))).toBe(before);
    return model.calls[0]?.messages ?? [];
  }

  it("that are unchanged are the agent's own objects", async () => {
    const messages = [task(), ...work()];
    const sent = await sentFor(messages);
    expect(sent[0]).toMatchObject({ type: "human", content: expect.stringContaining("<keepfold-note>") });
    expect(sent.at(-1)).toBe(messages.at(-1));
  });

  it("keep their other blocks and fields when one is cut", async () => {
    const blocks = (text: string) => [image, { type: "text", text, cache_control: { type: "ephemeral" } }];
    const sent = await sentFor([task(), asks("a"), result("a", blocks(long))]);
    expect(sent.at(-1)).toMatchObject({ type: "tool", tool_call_id: "a", name: "read", content: blocks(cut) });
  });

  it.each([
    ["tool_use", "input"],
    ["tool_call", "args"],
  ])("have a call's arguments cut in its %s block too", async (type, key) => {
    const content = (text: string) => [{ type, id: "a", name: "read", [key]: { text } }];
    const wrote = new AIMessage({ content: content(long), tool_calls: [call("a", { text: long })] });
    const sent = await sentFor([task(), wrote, result("a", "ok")]);
    expect(sent.at(-2)).toMatchObject({ content: content(cut), tool_calls: [call("a", { text: cut })] });
  });

  it.each([
    ["replayed", { response_metadata: { output: [{ type: "function_call" }] } }],
    ["signed", { additional_kwargs: { __gemini_function_call_thought_signatures__: { a: "c2ln" } } }],
  ])("that are %s are folded rather than cut", async (_, fields) => {
    const wrote = new AIMessage({ content: "", tool_calls: [call("a", { text: long })], ...fields });
    expect((await sentFor([task(), wrote, result("a", "ok")])).map(({ type }) => type)).toEqual(["human"]);
  });

  it.each([
    { type: "thinking", thinking: "Hm.", signature: "c2ln" },
    { type: "redacted_thinking", data: "c2ln" },
    { type: "reasoning", reasoning: "Hm.", signature: "c2ln" },
    { type: "reasoning_content", reasoningText: { text: "Hm.", signature: "c2ln" } },
  ])("lose a $type block that a fold has made stale", async (thought) => {
    const said = { type: "text", text: "Reading." };
    const thinks = new AIMessage({ content: [thought, said], tool_calls: [call("a")] });
    const sent = await sentFor([task(), ...work(), thinks, result("a", "ok")], { model: "claude-opus-5-5" });
    expect(sent.at(-2)).toMatchObject({ content: [said], tool_calls: [call("a")] });
  });

  it.each([
    image,
    { type: "image_url", image_url: { url: `data:image/png;base64,${image.data}` } },
    { type: "image", source: { type: "base64", media_type: "image/png", data: image.data } },
  ])("have their images measured, in any spelling", async (block) => {
    const sent = await sentFor([new HumanMessage({ content: [{ type: "text", text: "Look." }, block] })], {
      maxImages: 0,
    });
    expect(sent.at(-1)?.text).toContain("[image of 64×48 pixels removed by keepfold]");
  });

  it("get the results that they lack, beside those that they have", async () => {
    const both = new AIMessage({ content: "", tool_calls: [call("a"), call("b")] });
    const sent = await sentFor([task(), ...work(), both, result("b", [image]), task()]);
    expect(sent.slice(-3, -1)).toMatchObject([
      { type: "tool", tool_call_id: "a", status: "error" },
      { type: "tool", tool_call_id: "b", content: [image] },
    ]);
  });

  it("are still known when a cache point has moved on", async () => {
    const reports: Report[] = [];
    const middleware = [keepfold({ budget: 10_000, hooks: { afterFold: ({ report }) => reports.push(report) } })];
    const said = (...marks: object[]) =>
      new HumanMessage({ content: [{ type: "text", text: "Go." }, ...marks] as never });
    for (const first of [said({ cachePoint: { type: "default" } }), said()]) {
      await createAgent({ model: fakeModel().respond(new AIMessage("Done.")), middleware }).invoke({
        messages: [first, ...work()],
      });
    }
    expect(reports).toHaveLength(1);
  });
});

it("takes the budget from the model's name and output limit, and counts the response's schema", async () => {
  const reports: Report[] = [];
  const model = Object.assign(fakeModel(), { model: "claude-sonnet-4-5", maxTokens: 190_000 });
  model.respondWithTools([{ name: "Answer", args: { text: "Done." } }]);
  const schema = z.object({ text: z.string().describe(prose(1, 500)) }).meta({ title: "Answer" });
  const middleware = [keepfold({ hooks: { afterFold: ({ report }) => reports.push(report) } })];
  const agent = createAgent({ model, middleware, responseFormat: toolStrategy(schema) });
  const { structuredResponse } = await agent.invoke({ messages: [new HumanMessage(prose(1, 12_000))] });
  expect(structuredResponse).toEqual({ text: "Done." });
  expect(reports[0]?.budget).toBe(9500);
  expect(reports[0]?.parts.tools).toBeGreaterThan(500);
});
