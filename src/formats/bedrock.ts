import { asArray, asObject, asString, isObject, type JsonObject, type Path } from "../transcript/json.js";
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
  textOrBlank,
  textsIn,
} from "./blocks.js";
import type { Format } from "./format.js";
import { usageBeside } from "./usage.js";

const OWN_KEY =
  /^(?:text|image|document|video|audio|searchResult|cachePoint|tool(?:Use|Result|Addition|Removal)|\w+Content)$/;

const textBlock = (text: string): JsonObject => ({ text });

/** Amazon Bedrock's Converse API. A block has no `type`: its one key says what it is. */
export const bedrock: Format = {
  name: "bedrock",
  listKey: "messages",
  rules: {
    responseSpansMessages: true,
    resultsFollow: "directly",
    uniqueIds: { call: ["toolUse", "toolUseId"], result: ["toolResult", "toolUseId"] },
    systemPrecedesAssistant: true,
    rolesAlternate: true,
  },
  owns: (raw) => hasBlock(raw, (block) => !("type" in block) && OWN_KEY.test(keyOf(block))),
  read: (raw) =>
    message(
      raw.role,
      readContent(raw.content, ["content"], (block, path) => readBlock(block, path, raw.role === "assistant")),
    ),

  preamble(body) {
    const tools = asArray(asObject(body.toolConfig).tools).map(asObject);
    return {
      system: textsIn(asArray(body.system).map((block) => asObject(block).guardContent ?? block)),
      schemas: [
        ...tools.map((tool) => tool.toolSpec ?? tool.systemTool),
        asObject(body.outputConfig).textFormat,
        // Tools that Converse has no place for, such as Claude's computer use.
        asObject(body.additionalModelRequestFields).tools,
      ],
    };
  },

  maxOutput: (body) => asObject(body.inferenceConfig).maxTokens,
  userMessage: (text) => ({ role: "user", content: [{ text }] }),
  join: (first, second) => joinBlocks(first, second, textBlock),
  // It has no `status`, which only Claude and Nova accept.
  missingResult: ({ id }, _, text) => ({ toolResult: { toolUseId: id, content: [{ text }] } }),
  resultMessages: (content) => [{ role: "user", content }],

  usage(response) {
    // A result of the AI SDK has the same names, for sums over its steps.
    if ("steps" in response) return {};
    const usage = asObject(response.usage ?? asObject(response.metadata).usage);
    return usageBeside(usage.inputTokens, usage.cacheReadInputTokens, usage.cacheWriteInputTokens, usage.outputTokens);
  },
};

const keyOf = (block: JsonObject): string => Object.keys(block).find((key) => block[key] !== undefined) ?? "";

function readBlock(block: JsonObject, path: Path, byModel = false): Part | Part[] {
  const key = keyOf(block);
  const value = asObject(block[key]);
  const inside = [...path, key];
  switch (key) {
    // It moves between requests, and a fold names parts by number, so it must not be one.
    case "cachePoint":
      return [];
    case "text":
      return textOrBlank(block.text, path, inside);
    case "json":
      return { kind: "text", text: JSON.stringify(block.json), slot: { path, encode: textBlock }, block: path };
    case "image":
    case "video":
    case "audio":
      return readMedia(value, key, path);
    case "document":
      return [{ kind: "opaque", text: "", meaning: "document", block: path }, ...readDocument(value, path)];
    case "guardContent":
      if (isObject(value.image)) return readMedia(value.image, "image", path);
      return textOrBlank(asObject(value.text).text, path, [...inside, "text", "text"]);
    case "reasoningContent": {
      const { text, signature = value.redactedContent } = asObject(value.reasoningText);
      const sealed = signature instanceof Uint8Array ? Math.ceil(signature.length / 3) * 4 : asString(signature).length;
      return { kind: "reasoning", text: asString(text), sealed, bound: sealed > 0, block: path };
    }
    case "toolUse": {
      const server = value.type === "server_tool_use";
      const slot = server ? undefined : argumentsSlot(value.input, [...inside, "input"]);
      const call = { id: asString(value.toolUseId), name: asString(value.name), text: json(value.input) };
      return { kind: "call", ...call, server, slot, block: path };
    }
    case "toolResult": {
      const content = byModel
        ? [opaque(value.content, path)]
        : readContent(value.content, [...inside, "content"], readBlock);
      const failed = value.status === "error";
      return { kind: "result", id: asString(value.toolUseId), content, failed, server: byModel, block: path };
    }
    case "citationsContent": {
      const said = readContent(value.content, [...inside, "content"], (each, at) =>
        text(each.text, at, [...at, "text"]),
      );
      const citations = asArray(value.citations).map(asObject);
      if (citations.length === 0) return said;
      const numbered = citations.some(({ location }) => !asObject(location).web);
      return [...said, opaque(citations, [...inside, "citations"], numbered ? "citations" : undefined)];
    }
    case "searchResult":
      return opaque(block, path, "document");
    case "toolAddition":
    case "toolRemoval":
      return opaque(block, path, "declaration");
  }
  return opaque(block, path);
}

const readMedia = ({ source }: JsonObject, mediaType: string, path: Path): Part => ({
  ...measureMedia(asObject(source).bytes, mediaType),
  block: path,
  slot: { path, encode: textBlock },
});

function readDocument(document: JsonObject, path: Path): Part[] {
  const source = asObject(document.source);
  const at = [...path, "document", "source"];
  if (typeof source.text === "string") return [text(source.text, path, [...at, "text"])];
  if (source.content) return readContent(source.content, [...at, "content"], readBlock);
  return [readMedia(document, asString(document.format), path)];
}
