// Each framework's own agent loop, with or without its adapter, around a model that answers at once.
// `respond(length)` is that model: told the length of what it was sent, it gives a tool call's id, or nothing to end.
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import * as agents from "@openai/agents";
import * as ai from "ai";
import * as langchain from "langchain";
import OpenAI from "openai";
import { z } from "zod";
import { keepfold as forAiSdk } from "../../dist/adapters/ai-sdk.js";
import { keepfoldFetch } from "../../dist/adapters/fetch.js";
import { keepfold as forLangChain } from "../../dist/adapters/langchain.js";
import { keepfold as forAgents } from "../../dist/adapters/openai-agents.js";
import { render, SYSTEM } from "./input.mjs";

// Traces would be sent to a vendor.
agents.setTracingDisabled(true);
for (const name of ["LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2"])
  delete process.env[name];

const MODEL = "gpt-4.1";
const TOOL = { name: "next", description: "Reads the next file." };
const NO_INPUT = z.object({});
const MOST_STEPS = 1000;

function aiSdk({ entries, options, respond, execute }) {
  const model = {
    specificationVersion: "v3",
    provider: "openai.chat",
    modelId: MODEL,
    supportedUrls: {},
    async doGenerate({ prompt }) {
      const toolCallId = respond(prompt.length);
      return {
        content: [
          toolCallId
            ? { type: "tool-call", toolCallId, toolName: TOOL.name, input: "{}" }
            : { type: "text", text: "Done." },
        ],
        finishReason: { unified: toolCallId ? "tool-calls" : "stop" },
        usage: { inputTokens: {}, outputTokens: {} },
        warnings: [],
      };
    },
  };
  return ai.generateText({
    ...render(entries, "ai-sdk"),
    model,
    tools: { [TOOL.name]: ai.tool({ description: TOOL.description, inputSchema: NO_INPUT, execute }) },
    prepareStep: options && forAiSdk(options).prepareStep,
    stopWhen: ai.stepCountIs(MOST_STEPS),
  });
}

function langChain({ entries, options, respond, execute }) {
  class Model extends BaseChatModel {
    model = MODEL;
    _llmType() {
      return "instant";
    }
    bindTools() {
      return this;
    }
    async _generate(messages) {
      const id = respond(messages.length);
      const message = new langchain.AIMessage({
        content: "",
        tool_calls: id ? [{ id, name: TOOL.name, args: {} }] : [],
      });
      return { generations: [{ text: "", message }] };
    }
  }
  const agent = langchain.createAgent({
    model: new Model({}),
    systemPrompt: SYSTEM,
    tools: [langchain.tool(execute, { ...TOOL, schema: NO_INPUT })],
    middleware: options ? [forLangChain(options)] : [],
  });
  const messages = render(entries)
    .messages.slice(1)
    .map((message) => ({ ...message, content: message.content ?? "" }));
  return agent.invoke({ messages }, { recursionLimit: MOST_STEPS });
}

const said = (text) => ({
  type: "message",
  role: "assistant",
  status: "completed",
  content: [{ type: "output_text", text }],
});
const called = (callId, { name, arguments: args }) => ({ type: "function_call", callId, name, arguments: args });

function itemsOf({ role, content, tool_calls = [], tool_call_id: callId }) {
  if (role === "user") return { role, content };
  if (role === "tool")
    return {
      type: "function_call_result",
      callId,
      name: "tool",
      status: "completed",
      output: { type: "text", text: content },
    };
  return [...(content ? [said(content)] : []), ...tool_calls.map((call) => called(call.id, call.function))];
}

function openAiAgents({ entries, options, respond, execute }) {
  const model = {
    async getResponse({ input }) {
      const id = respond(input.length);
      return { usage: new agents.Usage(), output: [id ? called(id, { ...TOOL, arguments: "{}" }) : said("Done.")] };
    },
  };
  const agent = new agents.Agent({
    name: "Coder",
    instructions: SYSTEM,
    model: options ? forAgents(options).model(model, MODEL) : model,
    tools: [agents.tool({ ...TOOL, parameters: NO_INPUT, execute })],
  });
  return agents.run(agent, render(entries).messages.slice(1).flatMap(itemsOf), { maxTurns: MOST_STEPS });
}

async function officialClient({ entries, options, respond, execute }) {
  // The provider reads the body's bytes, as a socket would, and does not parse them.
  async function provider(input, init) {
    const id = respond((await new Request(input, init).arrayBuffer()).byteLength);
    const tool_calls = id && [{ id, type: "function", function: { name: TOOL.name, arguments: "{}" } }];
    return Response.json({
      choices: [{ message: { role: "assistant", content: "Done.", tool_calls }, finish_reason: "stop" }],
    });
  }
  const fetch = options ? keepfoldFetch({ ...options, fetch: provider }) : provider;
  const client = new OpenAI({ apiKey: "dummy", baseURL: "http://127.0.0.1/v1", fetch });
  const body = render(entries);
  for (;;) {
    const [{ message }] = (await client.chat.completions.create(body)).choices;
    if (!message.tool_calls) return;
    body.messages.push(message, { role: "tool", tool_call_id: message.tool_calls[0].id, content: execute() });
  }
}

export const LOOPS = {
  "AI SDK": aiSdk,
  LangChain: langChain,
  "OpenAI Agents": openAiAgents,
  "`fetch` under the OpenAI client": officialClient,
};
