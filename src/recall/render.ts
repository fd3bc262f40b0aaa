import { callsRecall, RECALL_TOOL } from "../plan/shorten.js";
import { type Message, type Part, textOf } from "../transcript/message.js";

/** Starts every answer of the recall tool. */
export const ANSWER_MARK = `[${RECALL_TOOL}]`;
/** MCP clients may put a few lines of their own ahead of it. */
const WRAPPING = 150;

/** A message as plain text, with all of its words. Media and encrypted parts are only named. */
export const render = ({ parts }: Message): string => renderParts(parts).toWellFormed();

/** The same without uses of the recall tool, which would otherwise be found ahead of what they repeat. */
export const renderForSearch = (message: Message): string =>
  render({ ...message, parts: message.parts.filter((part) => !isRecall(part)) });

const isRecall = (part: Part): boolean =>
  part.kind === "call"
    ? callsRecall(part)
    : part.kind === "result" && textOf(part.content).slice(0, WRAPPING).includes(ANSWER_MARK);

const renderParts = (parts: readonly Part[]): string => parts.flatMap((part) => renderPart(part) || []).join("\n");

function renderPart(part: Part): string {
  switch (part.kind) {
    case "text":
    case "opaque":
      return part.text;
    case "reasoning":
      return part.text && `[thought] ${part.text}`;
    case "call":
      return `[call ${part.name === part.id ? part.name : `${part.name} ${part.id}`}] ${part.text}`;
    case "result":
      return `[${part.failed ? "failure" : "result"} of ${part.id}]\n${renderParts(part.content)}`;
    case "media":
      return `[${part.medium}, not stored]`;
    case "approval":
      return `[approval ${part.id}]`;
  }
}
