import { asArray, asObject, asString, isObject, type JsonObject, type Path } from "../transcript/json.js";
import { measureMedia } from "../transcript/media.js";
import type { CallPart, Part } from "../transcript/message.js";
import {
  argumentsSlot,
  hasBlock,
  joinContents,
  json,
  message,
  opaque,
  readContent,
  textBlock,
  textOrBlank,
} from "./blocks.js";
import type { Format } from "./format.js";
import { usageBeside, usageInside } from "./usage.js";

export const openaiChat: Format = {
  name: "openai-chat",
  listKey: "messages",
  rules: { resultsFollow: "directly" },
  owns: (raw) =>
    "tool_calls" in raw ||
    "tool_call_id" in raw ||
    "function_call" in raw ||
    "reasoning_content" in raw ||
    hasBlock(raw, ({ type, file }) => type === "image_url" || type === "input_audio" || isObject(file)),

  read(raw) {
    const content = readContent(raw.content, ["content"], readBlock);
    if (raw.role === "tool" || raw.role === "function") {
      return message(raw.role, [{ kind: "result", id: asString(raw.tool_call_id ?? raw.name), content, block: [] }]);
    }
    const calls = asArray(raw.tool_calls).map((call, index) => readCall(asObject(call), ["tool_calls", index]));
    const legacyCall = isObject(raw.function_call) ? [readLegacyCall(raw.function_call)] : [];
    const extras = ["refusal", "audio"].flatMap((key) => (raw[key] ? opaque(raw[key], [key]) : []));
    return message(raw.role, [...readReasoning(raw), ...content, ...extras, ...calls, ...legacyCall]);
  },

  preamble: (body) => ({ system: [], schemas: [body.tools, body.functions, body.response_format] }),
  maxOutput: (body) => body.max_completion_tokens ?? body.max_tokens,
  userMessage: (content) => ({ role: "user", content }),
  join: joinContents,
  missingResult: ({ id, block }, _, content) =>
    block[0] === "function_call"
      ? { role: "function", name: id, content }
      : { role: "tool", tool_call_id: id, content },
  resultMessages: (messages) => messages,

  usage(response) {
    const usage = asObject(response.usage);
    const { cached_tokens = usage.prompt_cache_hit_tokens, cache_write_tokens } = asObject(usage.prompt_tokens_details);
    // xAI sometimes reports cached tokens beside the prompt's instead of inside them.
    const read = Number(cached_tokens) > Number(usage.prompt_tokens) ? usageBeside : usageInside;
    return read(usage.prompt_tokens, cached_tokens, cache_write_tokens, usage.completion_tokens);
  },
};

function readBlock(block: JsonObject, path: Path): Part {
  const media = (data: unknown, mediaType: string, detail?: string): Part => ({
    ...measureMedia(data, mediaType),
    detail,
    block: path,
    slot: { path, encode: textBlock },
  });
  switch (block.type) {
    case "text":
      return textOrBlank(block.text, path, [...path, "text"]);
    case "image_url": {
      const image = asObject(block.image_url);
      return media(image.url ?? block.image_url, "image", asString(image.detail));
    }
    case "input_audio":
      return media(asObject(block.input_audio).data, "audio");
    case "file":
      return media(asObject(block.file).file_data, "pdf");
    default:
      return opaque(block, path);
  }
}

function readCall(call: JsonObject, block: Path): CallPart {
  const [holder, key] = isObject(call.custom) ? ["custom", "input"] : ["function", "arguments"];
  const { name, [key]: input } = asObject(call[holder]);
  const signed = Boolean(asObject(asObject(call.extra_content).google).thought_signature);
  // Some local servers take arguments as an object.
  const slot = argumentsSlot(input, [...block, holder, key]);
  const id = asString(call.id);
  return { kind: "call", id, name: asString(name), text: json(input), signed, slot: signed ? undefined : slot, block };
}

function readLegacyCall({ name, arguments: input }: JsonObject): CallPart {
  return { kind: "call", id: asString(name), name: asString(name), text: json(input), block: ["function_call"] };
}

function readReasoning(raw: JsonObject): Part[] {
  const details = raw.reasoning_details ? opaque(raw.reasoning_details, []) : undefined;
  const text = asString(raw.reasoning_content ?? raw.reasoning) || (details?.text ?? "");
  return text ? [{ kind: "reasoning", text, sealed: details?.sealed ?? 0, bound: false, block: [] }] : [];
}
