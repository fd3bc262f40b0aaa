import type { JsonObject } from "../transcript/json.js";
import { isBlankText } from "./content.js";

export type Turn = { role: "user" | "assistant"; content: JsonObject[] };

const isThinking = ({ type }: JsonObject): boolean => type === "thinking" || type === "redacted_thinking";
const isResult = ({ type }: JsonObject): boolean => type === "tool_result";

/** Joins logged turns as the Messages API wants them: roles alternate, results lead their turn, no text is blank. */
export function toAnthropicMessages(turns: Turn[]): Turn[] {
  const messages: Turn[] = [];
  for (const { role, content } of turns) {
    const blocks = content.filter((block) => !isBlankText(block));
    // Nothing left, or a response that was interrupted while it was still thinking.
    if (blocks.every(isThinking)) continue;

    const last = messages.at(-1);
    if (last?.role === role) for (const block of blocks) last.content.push(block);
    else messages.push({ role, content: blocks });
  }
  return messages.map(({ role, content }) => ({
    role,
    content: [...content.filter(isResult), ...content.filter((block) => !isResult(block))],
  }));
}
