import type { Message, Part } from "../transcript/message.js";

/** A message as plain text, with all of its words. Media and encrypted parts are only named. */
export const render = ({ parts }: Message): string => renderParts(parts).toWellFormed();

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
