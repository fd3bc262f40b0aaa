// The AI SDK's messages, which are also the prompt that Mastra's processors see.
import { assistant, callsOf, result, textOf, textParts } from "./chat.mjs";

export function convert(message) {
  const { role, content, tool_call_id: toolCallId } = message;
  if (role === "system") return { role, content };
  if (role === "tool")
    return {
      role,
      content: [{ type: "tool-result", toolCallId, toolName: "tool", output: { type: "text", value: content } }],
    };
  const calls = callsOf(message).map(({ id, name, args }) => ({
    type: "tool-call",
    toolCallId: id,
    toolName: name,
    input: args,
  }));
  return { role, content: [...textParts(content), ...calls] };
}

export const read = (messages) =>
  messages.flatMap(({ role, content }) => {
    if (role === "tool") return content.map(({ toolCallId, output }) => result(toolCallId, output.value));
    if (role !== "assistant") return { role, content: textOf(content) };
    const calls = content.filter(({ type }) => type === "tool-call");
    return assistant(
      textOf(content),
      calls.map(({ toolCallId, toolName, input }) => ({ id: toolCallId, name: toolName, args: input })),
    );
  });
