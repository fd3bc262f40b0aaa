import { blocksOf, isBlank, type Node, type Rules, startsWithUser } from "./wire.js";

const isText = ({ content }: Node) =>
  typeof content === "string" || (Array.isArray(content) && content.every(({ type }) => type === "text"));

export const openaiChat: Rules = function* (messages, { allowOpenEnd }) {
  yield* startsWithUser(messages);
  let open: unknown[] = [];
  const unanswered = () => open.map((id) => `C1 call ${id} is not followed by its result`);
  for (const [at, message] of messages.entries()) {
    if (message.role === "tool") {
      if (!open.includes(message.tool_call_id)) yield `C2 result ${message.tool_call_id} answers no open call`;
      else open.splice(open.indexOf(message.tool_call_id), 1);
      if (!isText(message)) yield `C4 tool message ${at} is not text`;
      continue;
    }
    yield* unanswered();
    open = message.tool_calls?.map(({ id }) => id) ?? [];
    if (message.tool_calls?.length === 0) yield `EMPTY message ${at} has an empty list of calls`;
    const speaks = open.length > 0 || message.refusal || message.audio || !blocksOf(message.content).every(isBlank);
    if (!speaks) yield `EMPTY message ${at} has no content`;
  }
  if (!allowOpenEnd) yield* unanswered();
};
