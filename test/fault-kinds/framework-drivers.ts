import { createAnthropic } from "@ai-sdk/anthropic";
import type { ContentBlockParam, MessageParam } from "@anthropic-ai/sdk/resources";
import { AIMessage, type BaseMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { fakeModel } from "@langchain/core/testing";
import { Agent, type AgentInputItem, OpenAIProvider, Runner, setTracingDisabled } from "@openai/agents";
import { generateText, type ModelMessage } from "ai";
import { createAgent } from "langchain";
import OpenAI from "openai";
import { keepfold as forAiSdk } from "../../src/adapters/ai-sdk.js";
import { keepfold as forLangChain } from "../../src/adapters/langchain.js";
import { keepfold as forAgents } from "../../src/adapters/openai-agents.js";
import { openStore } from "../../src/recall/index.js";
import { bodyOf, type Driver, MAX_TOKENS, post } from "./driver.js";

// The SDK would otherwise send its traces to OpenAI.
setTracingDisabled(true);

const blocksOf = (content: unknown) =>
  (typeof content === "string" ? [{ type: "text", text: content }] : content) as ContentBlockParam[];
const dataOf = (image: ContentBlockParam) => (image as { source: { data: string } }).source.data;

function asModelMessage({ role, content }: MessageParam): ModelMessage {
  const partOf = (block: ContentBlockParam): object => {
    switch (block.type) {
      case "image":
        return { type: "image", image: dataOf(block), mediaType: "image/png" };
      case "thinking":
        return {
          type: "reasoning",
          text: block.thinking,
          providerOptions: { anthropic: { signature: block.signature } },
        };
      case "tool_use":
        return { type: "tool-call", toolCallId: block.id, toolName: block.name, input: block.input };
      case "tool_result": {
        const value = blocksOf(block.content).map((each) =>
          each.type === "image" ? { type: "image-data", data: dataOf(each), mediaType: "image/png" } : each,
        );
        return {
          type: "tool-result",
          toolCallId: block.tool_use_id,
          toolName: "Read",
          output: { type: "content", value },
        };
      }
      default:
        return block;
    }
  };
  const blocks = blocksOf(content);
  return { role: blocks[0]?.type === "tool_result" ? "tool" : role, content: blocks.map(partOf) } as ModelMessage;
}

export const aiSdk: Driver = async ({ db, upstream, ...options }) => {
  const store = await openStore(db);
  const { prepareStep } = forAiSdk({ ...options, store });
  const anthropic = createAnthropic({ baseURL: `${upstream}/v1`, apiKey: "dummy" });
  const settings = { prepareStep, maxOutputTokens: MAX_TOKENS, maxRetries: 0 };
  return {
    send: ({ model, system, messages }) =>
      generateText({ ...settings, model: anthropic(model), system, messages: messages.map(asModelMessage) }),
    close: store.close,
  };
};

function asLangChain({ role, content }: MessageParam): BaseMessage[] {
  const blocks = blocksOf(content);
  const tool_calls = blocks.flatMap((each) =>
    each.type === "tool_use" ? { id: each.id, name: each.name, args: each.input as object } : [],
  );
  if (role === "assistant") return [new AIMessage({ content: content as never, tool_calls })];
  const results = blocks.flatMap((each) =>
    each.type === "tool_result"
      ? new ToolMessage({ tool_call_id: each.tool_use_id, content: each.content as never })
      : [],
  );
  return results.length > 0 ? results : [new HumanMessage({ content: content as never })];
}

/** As LangChain's model for Anthropic sends them: the results of one response share a message. */
function fromLangChain(given: readonly BaseMessage[]): MessageParam[] {
  const messages: MessageParam[] = [];
  for (const [at, message] of given.entries()) {
    const { type, content } = message;
    if (ToolMessage.isInstance(message)) {
      if (given[at - 1]?.type !== "tool") messages.push({ role: "user", content: [] });
      const result = { type: "tool_result", tool_use_id: message.tool_call_id, content } as ContentBlockParam;
      blocksOf(messages.at(-1)?.content).push(result);
    } else if (type !== "system")
      messages.push({ role: type === "ai" ? "assistant" : "user", content } as MessageParam);
  }
  return messages;
}

export const langChain: Driver = async ({ db, upstream, ...options }) => {
  const store = await openStore(db);
  const middleware = [forLangChain({ ...options, store })];
  return {
    send(call) {
      const model = Object.assign(fakeModel(), { model: call.model, maxTokens: MAX_TOKENS });
      model.bindTools = () => model;
      model._generate = async (given) => {
        const { input_tokens } = (await post(upstream, bodyOf({ ...call, messages: fromLangChain(given) }))).usage;
        const usage_metadata = { input_tokens, output_tokens: 0, total_tokens: input_tokens };
        return { generations: [{ text: "Done.", message: new AIMessage({ content: "Done.", usage_metadata }) }] };
      };
      const agent = createAgent({ model, systemPrompt: call.system, middleware });
      return agent.invoke({ messages: call.messages.flatMap(asLangChain) });
    },
    close: store.close,
  };
};

/** Another vendor's thinking has no place among these, and is left out. */
function asAgentItems({ role, content }: MessageParam): AgentInputItem[] {
  const inputOf = (block: ContentBlockParam) =>
    block.type === "text"
      ? { type: "input_text", text: block.text }
      : { type: "input_image", image: `data:image/png;base64,${dataOf(block)}` };
  const status = "completed";
  const blocks = blocksOf(content);
  if (role === "user" && blocks[0]?.type !== "tool_result") return [{ role, content: blocks.map(inputOf) as never }];
  return blocks.flatMap((block): object | [] => {
    if (block.type === "text") return { role, status, content: [{ type: "output_text", text: block.text }] };
    if (block.type === "tool_use") {
      return { type: "function_call", callId: block.id, name: block.name, arguments: JSON.stringify(block.input) };
    }
    if (block.type !== "tool_result") return [];
    const output = blocksOf(block.content).map(inputOf);
    return { type: "function_call_result", callId: block.tool_use_id, name: "Read", status, output };
  }) as AgentInputItem[];
}

export const openAiAgents: Driver = async ({ db, upstream, ...options }) => {
  const store = await openStore(db);
  const openAIClient = new OpenAI({ baseURL: `${upstream}/v1`, apiKey: "dummy", maxRetries: 0 });
  const modelProvider = forAgents({ ...options, store }).provider(new OpenAIProvider({ openAIClient } as never));
  const runner = new Runner({ modelProvider, tracingDisabled: true });
  const modelSettings = { maxTokens: MAX_TOKENS, store: false };
  return {
    send: ({ model, system: instructions, messages }) =>
      runner.run(new Agent({ name: "Clerk", model, instructions, modelSettings }), messages.flatMap(asAgentItems)),
    close: store.close,
  };
};
