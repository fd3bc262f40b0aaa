import { asArray, asNumber, asObject, asString, isObject, type JsonObject, type Path } from "../transcript/json.js";
import { measureMedia } from "../transcript/media.js";
import type { Part } from "../transcript/message.js";
import {
  hasBlock,
  joinContents,
  json,
  message,
  opaque,
  readContent,
  text,
  textBlock,
  textOrBlank,
  textsIn,
} from "./blocks.js";
import type { Format } from "./format.js";
import { usageInside } from "./usage.js";

export const aiSdk: Format = {
  name: "ai-sdk",
  listKey: "messages",
  rules: { responseSpansMessages: true, resultsFollow: "directly" },
  owns: (raw) =>
    "providerOptions" in raw ||
    hasBlock(
      raw,
      (part) =>
        /^(?:tool-|reasoning)/.test(asString(part.type)) ||
        "providerOptions" in part ||
        "mediaType" in part ||
        (part.type === "image" && "image" in part),
    ),
  read: (raw) =>
    message(
      raw.role,
      readContent(raw.content, ["content"], (part, path) => readPart(part, path, raw.role === "assistant")),
    ),
  preamble: (body) => ({ system: textsIn([body.system, body.instructions]), schemas: declarationsOf(body.tools) }),
  maxOutput: (body) => body.maxOutputTokens,
  userMessage: (content) => ({ role: "user", content }),
  join: joinContents,
  missingResult: ({ id, name }, _, value) => ({
    type: "tool-result",
    toolCallId: id,
    toolName: name,
    output: { type: "error-text", value },
  }),
  resultMessages: (content) => [{ role: "tool", content }],

  usage(response) {
    // A result's own usage may be the sum over its steps.
    const usage = asObject(asObject(asArray(response.steps).at(-1) ?? response).usage);
    const input = asNumber(usage.inputTokens) ?? asObject(usage.inputTokens).total;
    const { cacheReadTokens, cacheWriteTokens } = asObject(usage.inputTokenDetails);
    return usageInside(input, cacheReadTokens, cacheWriteTokens, usage.outputTokens);
  },
};

function readPart(part: JsonObject, block: Path, byModel: boolean): Part | Part[] {
  const type = asString(part.type);
  const providers = asObject(part.providerOptions);
  const options: JsonObject = Object.assign({}, ...Object.values(providers).map(asObject));
  // The provider may send a reference in place of a part that has an item id, and ignore any edit to it.
  const fixed = Boolean(options.thoughtSignature ?? options.itemId);
  switch (type) {
    case "text": {
      if (options.type === "compaction") return opaque(part.text, block, "compaction");
      if (fixed) return { kind: "text", text: asString(part.text), block };
      return textOrBlank(part.text, block, [...block, "text"]);
    }
    case "reasoning": {
      const signature = options.signature ?? options.redactedData;
      const sealed = asString(signature ?? options.reasoningEncryptedContent ?? options.thoughtSignature).length;
      return { kind: "reasoning", text: asString(part.text), sealed, bound: signature !== undefined, block };
    }
    case "tool-call": {
      const server = part.providerExecuted === true;
      const slot =
        fixed || server || !isObject(part.input) ? undefined : { path: [...block, "input"], encode: JSON.parse };
      const call = { id: asString(part.toolCallId), name: asString(part.toolName), text: json(part.input) };
      return { kind: "call", ...call, signed: Boolean(options.thoughtSignature), server, slot, block };
    }
    case "tool-result": {
      const output = asObject(part.output);
      const content = byModel ? [opaque(output, block)] : readOutput(output, [...block, "output"]);
      const failed = /^(?:error|execution-denied)/.test(asString(output.type));
      return { kind: "result", id: asString(part.toolCallId), content, failed, server: byModel, block };
    }
    case "tool-approval-request":
      return { kind: "approval", id: asString(part.approvalId), callId: asString(part.toolCallId), block };
    case "tool-approval-response":
      return { kind: "approval", id: asString(part.approvalId), block };
  }
  if (!/^(?:image|file|media|reasoning-file)/.test(type)) return opaque(part, block);
  const inline = asObject(part.data);
  if (inline.type === "text") return text(inline.text, block, [...block, "data", "text"]);
  const data = part.image ?? inline.data ?? part.data ?? part.url;
  const media = measureMedia(data, type.startsWith("image") ? "image" : asString(part.mediaType));
  return { ...media, block, slot: fixed || type === "reasoning-file" ? undefined : { path: block, encode: textBlock } };
}

function readOutput(output: JsonObject, path: Path): Part[] {
  if (output.type === "content")
    return readContent(output.value, [...path, "value"], (p, at) => readPart(p, at, false));
  if (output.type === "execution-denied") return [{ kind: "text", text: asString(output.reason), block: path }];
  const type = asString(output.type).startsWith("error") ? "error-text" : "text";
  const slot = { path, encode: (value: string) => ({ ...output, type, value }) };
  return [{ kind: "text", text: json(output.value), slot, block: path }];
}

/** A tool set holds functions and schema objects; the model sees each tool's name, description and JSON Schema. */
function declarationsOf(tools: unknown): unknown[] {
  if (!isObject(tools)) return [tools];
  return Object.entries(tools).map(([name, tool]) => {
    const { description, inputSchema } = asObject(tool);
    return { name, description, parameters: isObject(inputSchema) ? jsonSchemaOf(inputSchema) : undefined };
  });
}

const converted = new WeakMap<object, unknown>();

function jsonSchemaOf(schema: JsonObject): unknown {
  const { input } = asObject(asObject(schema["~standard"]).jsonSchema);
  if (typeof input !== "function") return schema.jsonSchema ?? schema;
  if (!converted.has(schema)) converted.set(schema, input({ target: "draft-07" }));
  return converted.get(schema);
}
