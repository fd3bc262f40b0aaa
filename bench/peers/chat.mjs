// The parts of a Chat Completions message, which every peer's own messages are made from and read back into.

export const callsOf = ({ tool_calls = [] }) =>
  tool_calls.map(({ id, function: { name, arguments: args } }) => ({ id, name, args: JSON.parse(args) }));

export const assistant = (content, calls) => ({
  role: "assistant",
  content,
  ...(calls.length > 0 && {
    tool_calls: calls.map(({ id, name, args }) => ({ id, function: { name, arguments: JSON.stringify(args) } })),
  }),
});

export const result = (id, content) => ({ role: "tool", tool_call_id: id, content });

export const textParts = (text) => (text ? [{ type: "text", text }] : []);

export const textOf = (content) =>
  typeof content === "string" ? content : (content.find(({ text }) => text)?.text ?? "");
