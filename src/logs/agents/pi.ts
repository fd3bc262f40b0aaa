import { asNumber, asObject, asString, isObject, type JsonObject } from "../../transcript/json.js";
import { activeBranch } from "../active-branch.js";
import { type Turn, toAnthropicMessages } from "../anthropic-messages.js";
import { blocksOf, isBlankText, objectsIn, textBlock } from "../content.js";
import type { LogReader } from "../log-reader.js";

/** pi logs provider-neutral messages: as a list in version 1, as a tree since. */
export const pi: LogReader = {
  source: "pi",
  format: "anthropic",

  recognizes: ({ type, role, id, message }) =>
    role === undefined && (type === "session" ? typeof id === "string" : type === "message" && isObject(message)),

  read(records, warn) {
    const branch = activeBranch({ records, leaf: records.length - 1, idKey: "id", parentKey: "parentId" }, warn);
    const { provider, model } = currentModel(branch);
    const turns = withoutFailedResponses(liveMessages(branch)).flatMap((message) => toTurn(message, provider) ?? []);
    return { messages: toAnthropicMessages(turns), fields: { model: asString(model) } };
  },
};

function currentModel(branch: JsonObject[]): JsonObject {
  const choices = branch.map(({ message, provider, modelId }) =>
    isObject(message) ? message : { provider, model: modelId },
  );
  return choices.findLast(({ model }) => model) ?? {};
}

function liveMessages(branch: JsonObject[]): JsonObject[] {
  const position = branch.findLastIndex(({ type }) => type === "compaction");
  const compaction = branch[position];
  if (!compaction) return messagesOf(branch);

  const summary = summaryMessage("Summary of the conversation so far:", compaction.summary);
  if (Array.isArray(compaction.retainedTail)) {
    return [summary, ...objectsIn(compaction.retainedTail), ...messagesOf(branch.slice(position))];
  }
  // Version 1 counts lines from the header, and there the branch is the whole file.
  const firstKept =
    asNumber(compaction.firstKeptEntryIndex) ??
    branch.findIndex(({ id }) => id !== undefined && id === compaction.firstKeptEntryId);
  return [summary, ...messagesOf(branch.slice(firstKept < 0 ? position : Math.min(firstKept, position)))];
}

/** The entries' messages, after any edits to them: a null replacement takes a message out of the context. */
function messagesOf(entries: JsonObject[]): JsonObject[] {
  const edits = entries.filter(({ type }) => type === "context_edit");
  const replacements = new Map(edits.map(({ targetId, replacement }) => [targetId, replacement]));
  return entries.flatMap((entry) => {
    const message = messageOf(entry);
    const replacement = replacements.get(entry.id);
    return message && replacement !== null ? [{ ...message, ...asObject(replacement) }] : [];
  });
}

function messageOf({ type, message, content, summary }: JsonObject): JsonObject | undefined {
  if (type === "message") return asObject(message);
  if (type === "custom_message") return { role: "custom", content };
  if (type === "branch_summary" && summary) return summaryMessage("Summary of a branch that was left:", summary);
  return undefined;
}

const summaryMessage = (heading: string, summary: unknown): JsonObject => ({
  role: "user",
  content: `${heading}\n\n<summary>\n${asString(summary)}\n</summary>`,
});

/** pi does not resend a response that failed or was aborted. One whose calls ran stays, for its results' sake. */
function withoutFailedResponses(messages: JsonObject[]): JsonObject[] {
  return messages.filter(
    ({ stopReason }, index) =>
      (stopReason !== "aborted" && stopReason !== "error") || messages[index + 1]?.role === "toolResult",
  );
}

function toTurn(message: JsonObject, provider: unknown): Turn | undefined {
  switch (message.role) {
    case "user":
    case "custom":
    case "hookMessage":
      return { role: "user", content: inputBlocks(message.content) };
    case "bashExecution":
      return message.excludeFromContext ? undefined : { role: "user", content: [textBlock(shellText(message))] };
    case "toolResult":
      return { role: "user", content: [resultBlock(message)] };
    case "assistant": {
      const signaturesHold = message.api === "anthropic-messages" && message.provider === provider;
      const content = blocksOf(message.content).map((block) => outputBlock(block, signaturesHold));
      return { role: "assistant", content: content.filter(isObject) };
    }
    default:
      return undefined;
  }
}

function inputBlocks(content: unknown): JsonObject[] {
  return blocksOf(content)
    .map(({ type, text, mimeType, data }) =>
      type === "image" ? { type, source: { type: "base64", media_type: mimeType, data } } : textBlock(asString(text)),
    )
    .filter((block) => !isBlankText(block));
}

function resultBlock({ toolCallId, content, isError }: JsonObject): JsonObject {
  const blocks = inputBlocks(content);
  return {
    type: "tool_result",
    tool_use_id: callId(toolCallId),
    content: blocks.length > 0 ? blocks : "(no output)",
    ...(isError ? { is_error: true } : {}),
  };
}

function outputBlock(block: JsonObject, signaturesHold: boolean): JsonObject | undefined {
  if (block.type === "text") return textBlock(asString(block.text));
  if (block.type === "toolCall") {
    return { type: "tool_use", id: callId(block.id), name: block.name, input: asObject(block.arguments) };
  }
  if (block.type !== "thinking") return undefined;

  const signature = signaturesHold ? asString(block.thinkingSignature) : "";
  if (block.redacted) return signature ? { type: "redacted_thinking", data: signature } : undefined;
  // Like pi, pass reasoning on as text where it has no signature that the provider would accept.
  const thinking = asString(block.thinking);
  return signature ? { type: "thinking", thinking, signature } : textBlock(thinking);
}

/** Other providers' ids hold characters that Anthropic refuses, as in `call_1|fc_1`. */
const callId = (id: unknown): string => asString(id).replace(/[^\w-]/g, "_");

function shellText({ command, output, exitCode, cancelled }: JsonObject): string {
  const outcome = cancelled ? "cancelled" : `exit code ${asNumber(exitCode) ?? "unknown"}`;
  return `The user ran a command (${outcome}):\n$ ${asString(command)}\n${asString(output)}`;
}
