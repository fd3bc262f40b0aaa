import {
  AIMessage,
  type BaseMessage,
  ChatMessage,
  HumanMessage,
  SystemMessage,
  ToolMessage,
} from "@langchain/core/messages";
import { textBlock, textsIn } from "../formats/blocks.js";
import { asArray, asObject, asString, type JsonObject } from "../transcript/json.js";
import { partOf, sealedBy } from "./langchain-blocks.js";
import type { Dialect } from "./translate.js";

/** LangChain's messages as the AI SDK's, the one format that can stand for any provider. */
export const messageDialect: Dialect<BaseMessage> = { toWire, fromWire };

/** Blocks in which a message's content repeats one of its `tool_calls`, with the key of their arguments. */
const ECHOES = new Map<unknown, string>([
  ["tool_use", "input"],
  ["tool_call", "args"],
]);

/** Bedrock's marker moves from message to message, which must not make them look new. */
const isCachePoint = (block: JsonObject) => "cachePoint" in block || block.type === "cache_point";

function blocksOf(content: unknown): JsonObject[] {
  if (typeof content === "string") return content ? [textBlock(content)] : [];
  return asArray(content)
    .map(asObject)
    .filter((block) => !isCachePoint(block));
}

/** A part keeps the number of its block, as a message does. */
const partsOf = (content: unknown) => blocksOf(content).map((block, at): JsonObject => ({ ...partOf(block), at }));

function toWire(message: BaseMessage): JsonObject {
  if (AIMessage.isInstance(message)) return { role: "assistant", content: responseParts(message) };
  const content = partsOf(message.content);
  if (!ToolMessage.isInstance(message)) return { role: asObject(message).role ?? message.type, content };
  const isText = typeof message.content === "string";
  const type = !isText ? "content" : message.status === "error" ? "error-text" : "text";
  const output = { type, value: isText ? message.content : content };
  const result = { type: "tool-result", toolCallId: message.tool_call_id, toolName: message.name, output };
  return { role: "tool", content: [result] };
}

function responseParts({ content, tool_calls = [], additional_kwargs: extras, response_metadata }: AIMessage) {
  // OpenAI's models send such a response back as it came, whatever its content now says.
  const isReplayed = asArray(asObject(response_metadata).output).length > 0;
  const isSigned = Object.keys(extras).some((key) => /signature/i.test(key));
  const fixed = (isReplayed || isSigned) && sealedBy({ itemId: isReplayed, thoughtSignature: isSigned || undefined });
  const blocks = blocksOf(content);
  const parts = partsOf(content).map((part) => (part.type === "text" ? { ...part, ...fixed } : part));
  for (const call of tool_calls) {
    const part = { type: "tool-call", toolCallId: call.id, toolName: call.name, input: call.args, ...fixed };
    const at = blocks.findIndex(({ type, id }) => ECHOES.has(type) && id === call.id);
    if (at < 0) parts.push(part);
    else parts[at] = { ...part, at };
  }
  if (parts.some(({ type }) => type === "reasoning")) return parts;
  const { summary, encrypted_content: reasoningEncryptedContent } = asObject(extras.reasoning);
  const text = textsIn([extras.reasoning_content, summary]).join("\n");
  if (!text && !reasoningEncryptedContent) return parts;
  return [{ type: "reasoning", text, ...sealedBy({ reasoningEncryptedContent }) }, ...parts];
}

function fromWire(wire: JsonObject, original: BaseMessage | undefined): BaseMessage | BaseMessage[] {
  const parts = blocksOf(wire.content);
  if (wire.role === "tool") return parts.map((part) => resultOf(part, original));
  const content = contentOf(parts, original?.content ?? "");
  if (!original) return new HumanMessage({ content });
  const { id, name, additional_kwargs, response_metadata } = original;
  const fields = { id, name, additional_kwargs, response_metadata, content };
  if (ChatMessage.isInstance(original)) return new ChatMessage({ ...fields, role: original.role });
  if (SystemMessage.isInstance(original)) return new SystemMessage(fields);
  if (!AIMessage.isInstance(original)) return new HumanMessage(fields);
  const inputs = new Map(parts.map(({ toolCallId, input }) => [toolCallId, asObject(input)]));
  const tool_calls = original.tool_calls?.map((call) => ({ ...call, args: inputs.get(call.id) ?? call.args }));
  return new AIMessage({ ...fields, tool_calls });
}

function resultOf({ toolCallId, toolName, output }: JsonObject, original: BaseMessage | undefined): ToolMessage {
  const { type, value } = asObject(output);
  return new ToolMessage({
    id: original?.id,
    additional_kwargs: original?.additional_kwargs,
    tool_call_id: asString(toolCallId),
    name: asString(toolName) || undefined,
    status: type === "error-text" ? "error" : (original as ToolMessage | undefined)?.status,
    content: typeof value === "string" ? value : contentOf(blocksOf(value), original?.content ?? []),
  });
}

/** The original's blocks, with what keepfold changed. Text that came as a string goes back as one. */
function contentOf(parts: readonly JsonObject[], original: BaseMessage["content"]): BaseMessage["content"] {
  if (typeof original === "string") return textsIn(parts.filter(({ type }) => type === "text")).join("\n\n");
  const own = blocksOf(original);
  const blocks = parts.flatMap(({ type, at, text, input, data, mediaType, block: other }): JsonObject[] => {
    const block = own[Number(at)];
    if (type === "text") return [{ ...block, type, text }];
    if (block) return [type === "tool-call" ? { ...block, [ECHOES.get(block.type) ?? ""]: input } : block];
    // A result that was moved to its place has no original to take its blocks from.
    if (type === "file") return [movedMedia(data, asString(mediaType))];
    return other ? [asObject(other)] : [];
  });
  return blocks as BaseMessage["content"];
}

function movedMedia(data: unknown, mimeType: string): JsonObject {
  const type = /^(?:image|audio|video)/.exec(mimeType)?.[0] ?? "file";
  return /^\w+:/.test(asString(data)) ? { type, url: data } : { type, data, mimeType };
}
