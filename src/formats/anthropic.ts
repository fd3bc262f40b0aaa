import { asArray, asObject, asString, type JsonObject, type Path } from "../transcript/json.js";
import { measureMedia } from "../transcript/media.js";
import type { Part } from "../transcript/message.js";
import {
  argumentsSlot,
  hasBlock,
  joinBlocks,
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
import { usageBeside } from "./usage.js";

const OWN_BLOCK = /^(?:(?:\w+_)?tool_(?:use|result|addition|removal)|(?:redacted_)?thinking|compaction)$/;

export const anthropic: Format = {
  name: "anthropic",
  listKey: "messages",
  rules: {
    responseSpansMessages: true,
    resultsFollow: "directly",
    uniqueIds: { call: ["id"], result: ["tool_use_id"] },
    serverCallsNeedResults: true,
    systemPrecedesAssistant: true,
    compactionHidesPast: true,
    userFollowsAnything: true,
  },
  owns: (raw) => hasBlock(raw, (block) => OWN_BLOCK.test(asString(block.type)) || "source" in block),
  read: (raw) => message(raw.role, withSettings(raw, readContent(raw.content, ["content"], readBlock))),
  preamble: (body) => ({ system: textsIn(body.system), schemas: [body.tools, asObject(body.output_config).format] }),
  maxOutput: (body) => body.max_tokens,
  userMessage: (content) => ({ role: "user", content: [textBlock(content)] }),
  join: joinBlocks,
  missingResult: ({ id }, _, content) => ({ type: "tool_result", tool_use_id: id, content, is_error: true }),
  resultMessages: (content) => [{ role: "user", content }],

  usage(response) {
    const total = asObject(response.usage ?? asObject(response.message).usage);
    // The top level adds up the iterations; only the last one of them read the prompt as it now stands.
    const iterations = asArray(total.iterations).map(asObject);
    if (iterations.some(({ type }) => type === "compaction")) return {};
    const usage = iterations.findLast(({ type }) => type === "message") ?? total;
    const { input_tokens, cache_read_input_tokens, cache_creation_input_tokens } = usage;
    const isSum = usage === total && Object.values(asObject(total.server_tool_use)).some((uses) => Number(uses) > 0);
    return {
      ...usageBeside(input_tokens, cache_read_input_tokens, cache_creation_input_tokens, total.output_tokens),
      isSum,
    };
  },
};

/** A system message may carry nothing but settings, and is not empty for that. */
const withSettings = (raw: JsonObject, parts: Part[]): Part[] =>
  raw.output_config ? [...parts, opaque(raw.output_config, ["output_config"])] : parts;

function readBlock(block: JsonObject, path: Path): Part | Part[] {
  const type = asString(block.type);
  switch (type) {
    case "text": {
      const part = textOrBlank(block.text, path, [...path, "text"]);
      const citations = asArray(block.citations).map(asObject);
      if (citations.length === 0) return part;
      const numbered = citations.some((cited) => "document_index" in cited || "search_result_index" in cited);
      return [part, opaque(citations, [...path, "citations"], numbered ? "citations" : undefined)];
    }
    case "image":
    case "document": {
      const source = asObject(block.source);
      const marker: Part[] = type === "image" ? [] : [{ kind: "opaque", text: "", meaning: "document", block: path }];
      if (source.type === "text") return [...marker, text(source.data, path, [...path, "source", "data"])];
      if (source.type === "content") {
        return [...marker, ...readContent(source.content, [...path, "source", "content"], readBlock)];
      }
      const media = measureMedia(source.data, type === "image" ? "image" : "pdf");
      return [...marker, { ...media, block: path, slot: { path, encode: textBlock } }];
    }
    case "thinking":
    case "redacted_thinking": {
      const sealed = asString(block.signature ?? block.data).length;
      return { kind: "reasoning", text: asString(block.thinking), sealed, bound: true, block: path };
    }
    case "tool_result": {
      const content = readContent(block.content, [...path, "content"], readBlock);
      return { kind: "result", id: asString(block.tool_use_id), content, failed: block.is_error === true, block: path };
    }
    case "search_result":
      return opaque(block, path, "document");
    case "compaction":
      return opaque(block, path, block.content === null ? undefined : "compaction");
    case "tool_reference":
    case "tool_addition":
    case "tool_removal":
    case "mcp_tool_listing":
      return opaque(block, path, "declaration");
  }
  if (type.endsWith("tool_use")) {
    const server = type !== "tool_use";
    const slot = server ? undefined : argumentsSlot(block.input, [...path, "input"]);
    const call = { id: asString(block.id), name: asString(block.name), text: json(block.input) };
    return { kind: "call", ...call, server, slot, block: path };
  }
  if (type.endsWith("_tool_result")) {
    const content = opaque(block.content, path, type === "tool_search_tool_result" ? "declaration" : undefined);
    return { kind: "result", id: asString(block.tool_use_id), content: [content], server: true, block: path };
  }
  return opaque(block, path);
}
