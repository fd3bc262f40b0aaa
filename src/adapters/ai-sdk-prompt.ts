import { textBlock } from "../formats/blocks.js";
import { RECALL_TOOL } from "../plan/shorten.js";
import { asObject, type JsonObject } from "../transcript/json.js";
import { withoutTicket } from "./tickets.js";

// The prompt that a middleware sees differs from the SDK's messages in little.

const APPROVAL = "tool-approval-response";
/** The SDK has taken the request for it out of the prompt, so under its own name it would be repaired as an orphan. */
const LONE_APPROVAL = "approval-for-provider";

const mapParts = (message: JsonObject, map: (part: JsonObject) => JsonObject): JsonObject =>
  Array.isArray(message.content) ? { ...message, content: message.content.map(map) } : message;

export const toMessages = (prompt: readonly object[]): JsonObject[] =>
  prompt.map((message) =>
    mapParts(asObject(message), (part) => {
      if (part.type === APPROVAL) return { ...part, type: LONE_APPROVAL };
      const isRecall = part.type === "tool-call" && part.toolName === RECALL_TOOL;
      return isRecall ? { ...part, input: withoutTicket(part.input) } : part;
    }),
  );

export const toPrompt = (messages: readonly JsonObject[]): JsonObject[] =>
  messages.map((message) =>
    message.role === "user" && typeof message.content === "string"
      ? { ...message, content: [textBlock(message.content)] }
      : mapParts(message, (part) => (part.type === LONE_APPROVAL ? { ...part, type: APPROVAL } : part)),
  );
