import { asArray, asObject, asString, isObject, type JsonObject } from "../transcript/json.js";
import { aiSdk } from "./ai-sdk.js";
import { anthropic } from "./anthropic.js";
import { bedrock } from "./bedrock.js";
import type { Format } from "./format.js";
import { gemini } from "./gemini.js";
import { openaiChat } from "./openai-chat.js";
import { openaiResponses } from "./openai-responses.js";

export const FORMATS: readonly Format[] = [anthropic, openaiChat, openaiResponses, gemini, bedrock, aiSdk];

/** Finds the format of a body or bare array; undefined where it holds no history under any known key. */
export function detectFormat(input: JsonObject | unknown[]): Format | undefined {
  const body = asObject(input);
  const candidates = Array.isArray(input) ? FORMATS : FORMATS.filter(({ listKey }) => listKey in body);
  const [first] = candidates;
  if (!first || candidates.length === 1) return first;
  const list = asArray(Array.isArray(input) ? input : body[first.listKey]);
  for (const message of list) {
    const owner = isObject(message) && candidates.find((format) => format.owns(message));
    if (owner) return owner;
  }
  return formatOfPlainText(body, list);
}

/** Plain text turns look alike in every format, so only the rest of the body can tell. */
function formatOfPlainText(body: JsonObject, list: unknown[]): Format {
  if ("modelId" in body) return bedrock;
  if (isObject(body.model) || isObject(body.tools) || "instructions" in body || "maxOutputTokens" in body) return aiSdk;
  const tool = asObject(asArray(body.tools)[0]);
  if ("function" in tool || asObject(list[0]).role === "system") return openaiChat;
  const isClaude = asString(body.model).startsWith("claude");
  if ("input_schema" in tool || isClaude || ("system" in body && "max_tokens" in body)) return anthropic;
  return "system" in body ? aiSdk : openaiChat;
}
