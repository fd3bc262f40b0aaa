import { type Format, listOf } from "./conversation.js";
import { aiSdk } from "./rules/ai-sdk.js";
import { anthropic } from "./rules/anthropic.js";
import { bedrock } from "./rules/bedrock.js";
import { gemini } from "./rules/gemini.js";
import { openaiChat } from "./rules/openai-chat.js";
import { openaiResponses } from "./rules/openai-responses.js";
import type { Body, Rules } from "./rules/wire.js";

const rules: Record<Format, Rules> = {
  anthropic,
  "openai-chat": openaiChat,
  "openai-responses": openaiResponses,
  gemini,
  bedrock,
  "ai-sdk": aiSdk,
};

/**
 * Why a strict provider would refuse this body or bare list. It shares no code with the product, so that the two
 * cannot agree on a mistake. Each entry starts with a rule's id, or with `START` (no user message first) or `EMPTY`
 * (a message without content). `allowOpenEnd` lets calls of the final response lack their results.
 */
export function violations(format: Format, request: object, { allowOpenEnd = false } = {}): string[] {
  const body = (Array.isArray(request) ? {} : request) as Body;
  return [...rules[format](listOf(request), { body, allowOpenEnd }), ...loneSurrogates(request, "request")];
}

function loneSurrogates(value: unknown, path: string): string[] {
  if (typeof value === "string") return value.isWellFormed() ? [] : [`X7 lone surrogate in ${path}`];
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) return [];
  return Object.entries(value).flatMap(([key, child]) => [
    ...loneSurrogates(key, path),
    ...loneSurrogates(child, `${path}.${key}`),
  ]);
}
