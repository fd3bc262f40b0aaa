import { messageOf } from "../error.js";
import { asArray, asNumber, asObject, asString, type JsonObject } from "../transcript/json.js";
import type { Call, Model, Reply } from "./model.js";
import { pacer } from "./pace.js";
import type { AiSdkModel } from "./types.js";

/** Reasoning counts against the output limit, and which models reason cannot be told from their names. */
const REASONING_ROOM = 8192;
/** More than any tokenizer packs into a token of prose: a longer stream is ignoring its limit. */
const CHARACTERS_PER_TOKEN = 16;
const CANNOT_STREAM = /not implemented|verified to stream|streaming is not supported|does not support stream/i;

export const OLLAMA = { window: 4096, mayTruncate: true };

/** Calls the model's own methods, which differ little between versions, so no version of `ai` is needed. */
export const fromAiSdk = (model: AiSdkModel): Model => ({
  name: model.modelId,
  ...(/^ollama/i.test(model.provider) && OLLAMA),
  outputFor,
  call: (call) => callAiSdk(model, call),
});

export const outputFor = (cap: number): number => Math.ceil(cap * 1.5) + REASONING_ROOM;

export async function callAiSdk(model: AiSdkModel, call: Call): Promise<Reply> {
  // No sampling parameters: some models and API versions refuse them.
  const options = {
    prompt: [
      { role: "system", content: call.system },
      { role: "user", content: [{ type: "text", text: call.prompt }] },
    ],
    maxOutputTokens: call.maxTokens,
    abortSignal: call.signal,
    providerOptions: { openai: { store: false } },
  } as never;
  let started: unknown;
  try {
    // A stream keeps the connection from being cut as idle.
    started = await model.doStream(options);
  } catch (error) {
    if (!CANNOT_STREAM.test(messageOf(error))) throw error;
    const result = asObject(await model.doGenerate(options));
    const parts = asArray(result.content).map(asObject);
    const text = parts.map((part) => (part.type === "text" ? asString(part.text) : "")).join("");
    return replyOf(text, result, parts.some(isToolCall));
  }
  return readStream(asObject(started).stream as ReadableStream<unknown>, call);
}

async function readStream(stream: ReadableStream<unknown>, { maxTokens, signal }: Call): Promise<Reply> {
  const pace = pacer(signal);
  let text = "";
  let finish: JsonObject = {};
  let calledTool = false;
  for await (const value of stream) {
    const part = asObject(value);
    if (part.type === "error") throw part.error;
    if (part.type === "text-delta") text += asString(part.delta);
    if (part.type === "finish") finish = part;
    calledTool ||= isToolCall(part);
    if (text.length > maxTokens * CHARACTERS_PER_TOKEN) return { text, finishReason: "length" };
    await pace();
  }
  return replyOf(text, finish, calledTool);
}

const isToolCall = ({ type }: JsonObject) => type === "tool-call";

// Version 2 of the specification has a string and numbers where later ones have objects.
function replyOf(text: string, { finishReason, usage }: JsonObject, calledTool: boolean): Reply {
  const { unified = finishReason, raw } = asObject(finishReason);
  if (raw === "model_context_window_exceeded") throw new Error(raw);
  const total = (tokens: unknown) => asNumber(tokens) ?? asNumber(asObject(tokens).total);
  return {
    text,
    finishReason: calledTool ? "tool-calls" : asString(unified) || "none",
    inputTokens: total(asObject(usage).inputTokens),
    outputTokens: total(asObject(usage).outputTokens),
  };
}
