import Anthropic from "@anthropic-ai/sdk";
import { type Content, GoogleGenAI } from "@google/genai";
import OpenAI from "openai";
import { type Body, blocksOf, type Node } from "../rules/wire.js";
import type { Api } from "./types.js";

export type Conversation = { model: string; system: string; history: Node[] };
export type Connection = { url: string; key: string; model: string; stream: boolean; headers: Record<string, string> };
export type Answer = { items: Node[]; callIds: (string | undefined)[]; text: string; promptTokens?: number };

/** One API as an agent uses it, through the vendor's own SDK with its retries off. */
export type Client = {
  model: string;
  user(text: string): Node;
  results(results: { id?: string; output: string }[]): Node[];
  body(conversation: Conversation): Body;
  send(request: object, connection: Connection): Promise<Answer>;
};

const name = "read_file";
const description = "Reads a file of the project.";
const parameters = { type: "object", properties: { path: { type: "string" } }, required: ["path"] };
const cache_control = { type: "ephemeral", ttl: "5m" };

/** As Claude Code does it: the marker moves to the newest message, whose text is a block only while it has it. */
function withMarker(history: Node[]) {
  const last = history.at(-1);
  const blocks = blocksOf(last?.content);
  return history.with(-1, { ...last, content: blocks.with(-1, { ...blocks.at(-1), cache_control } as Node) });
}

const anthropic: Client = {
  model: "claude-opus-5-5",
  user: (content) => ({ role: "user", content }),
  results: (results) => [
    {
      role: "user",
      content: results.map(({ id, output }) => ({ type: "tool_result", tool_use_id: id, content: output })),
    },
  ],
  body: ({ model, system, history }) => ({
    model,
    max_tokens: 1024,
    thinking: { type: "adaptive" },
    system: [{ type: "text", text: system, cache_control }],
    tools: [{ name, description, input_schema: parameters }],
    messages: withMarker(history),
  }),
  async send(request, { url, key, stream, headers }) {
    const { messages } = new Anthropic({ baseURL: url, apiKey: key, maxRetries: 0, defaultHeaders: headers });
    const body = request as Anthropic.MessageCreateParamsNonStreaming;
    const { content, usage } = await (stream ? messages.stream(body).finalMessage() : messages.create(body));
    return {
      items: [{ role: "assistant", content } as unknown as Node],
      callIds: content.flatMap((block) => (block.type === "tool_use" ? block.id : [])),
      text: content.map((block) => (block.type === "text" ? block.text : "")).join(""),
      promptTokens:
        usage.input_tokens + (usage.cache_read_input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0),
    };
  },
};

const openai = ({ url, key, headers }: Connection) =>
  new OpenAI({ baseURL: `${url}/v1`, apiKey: key, maxRetries: 0, defaultHeaders: headers });

const openaiChat: Client = {
  model: "gpt-4.1",
  user: (content) => ({ role: "user", content }),
  results: (results) => results.map(({ id, output }) => ({ role: "tool", tool_call_id: id, content: output })),
  body: ({ model, system, history }) => ({
    model,
    tools: [{ type: "function", function: { name, description, parameters } }],
    messages: [{ role: "system", content: system }, ...history],
  }),
  async send(request, connection) {
    const { completions } = openai(connection).chat;
    const body = request as OpenAI.ChatCompletionCreateParamsNonStreaming;
    const { choices, usage } = await (connection.stream
      ? completions.stream({ ...body, stream: true, stream_options: { include_usage: true } }).finalChatCompletion()
      : completions.create(body));
    const { content, tool_calls } = choices[0]?.message ?? {};
    return {
      items: [{ role: "assistant", content, ...(tool_calls?.length && { tool_calls }) } as Node],
      callIds: tool_calls?.map(({ id }) => id) ?? [],
      text: content ?? "",
      promptTokens: usage?.prompt_tokens,
    };
  },
};

const openaiResponses: Client = {
  model: "gpt-5",
  user: (content) => ({ role: "user", content }),
  results: (results) => results.map(({ id, output }) => ({ type: "function_call_output", call_id: id, output })),
  body: ({ model, system, history }) => ({
    model,
    store: false,
    include: ["reasoning.encrypted_content"],
    instructions: system,
    tools: [{ type: "function", name, description, parameters, strict: false }],
    input: history,
  }),
  async send(request, connection) {
    const { responses } = openai(connection);
    const body = request as OpenAI.Responses.ResponseCreateParamsNonStreaming;
    const { output, usage } = await (connection.stream
      ? responses.stream({ ...body, stream: true }).finalResponse()
      : responses.create(body));
    const items = output as unknown as Node[];
    return {
      items,
      callIds: output.flatMap((item) => (item.type === "function_call" ? item.call_id : [])),
      text: items.flatMap(({ content }) => blocksOf(content).map(({ text }) => text)).join(""),
      promptTokens: usage?.input_tokens,
    };
  },
};

const gemini: Client = {
  model: "gemini-3-pro-preview",
  user: (text) => ({ role: "user", parts: [{ text }] }),
  results: (results) => [
    {
      role: "user",
      parts: results.map(({ id, output }) => ({ functionResponse: { id, name, response: { output } } })),
    },
  ],
  body: ({ system, history }) => ({
    systemInstruction: { parts: [{ text: system }] },
    tools: [{ functionDeclarations: [{ name, description, parametersJsonSchema: parameters }] }],
    contents: history,
  }),
  async send(body, { url, key, model, stream, headers }) {
    const { models } = new GoogleGenAI({ vertexai: false, apiKey: key, httpOptions: { baseUrl: url, headers } });
    const { contents, ...config } = body as { contents: Content[] };
    const request = { model, contents, config };
    const chunks = stream ? await models.generateContentStream(request) : [await models.generateContent(request)];
    const parts: Node[] = [];
    let promptTokens: number | undefined;
    for await (const { candidates, usageMetadata } of chunks) {
      parts.push(...((candidates?.[0]?.content?.parts ?? []) as Node[]).filter(({ thought }) => !thought));
      promptTokens = usageMetadata?.promptTokenCount;
    }
    return {
      items: [{ role: "model", parts }],
      callIds: parts.flatMap(({ functionCall }) => (functionCall ? [functionCall.id] : [])),
      text: parts.map(({ text }) => text ?? "").join(""),
      promptTokens,
    };
  },
};

export const clients: Record<Api, Client> = {
  anthropic,
  "openai-chat": openaiChat,
  "openai-responses": openaiResponses,
  gemini,
};
export const apis = Object.keys(clients) as Api[];
