import { openaiChat as rules } from "../rules/openai-chat.js";
import { halves } from "./halves.js";
import type { Dialect } from "./types.js";

export const openaiError = (message: string, code: string | null = null, param: string | null = null) => ({
  status: 400,
  body: { error: { message, type: "invalid_request_error", param, code } },
});

export const openaiChat: Dialect = {
  list: "messages",
  blocks: ({ body, history }) => [
    ...(body.tools ?? []).map((node) => ({ section: "tools", node })),
    ...history.map((node) => ({ section: "message", node })),
  ],
  error: openaiError,
  overflow: (tokens, window) =>
    openaiError(
      `This model's maximum context length is ${window} tokens. However, your messages resulted in ${tokens} tokens. Please reduce the length of the messages.`,
      "context_length_exceeded",
      "messages",
    ),

  *faults({ body, history, stream }) {
    yield* rules(history, { body, allowOpenEnd: false });
    for (const { id = "" } of history.flatMap(({ tool_calls }) => tool_calls ?? [])) {
      if (id.length > 40) yield "C3 string too long. Expected a string with maximum length 40";
    }
    if (body.stream_options && !stream) yield "U3 'stream_options' is only allowed when 'stream' is enabled.";
  },

  answer({ body, model, stream }, { text, reasoning, calls, stop, usage, newId }) {
    const toolCalls = calls.map(({ id = newId("call_"), name, input }) => ({
      id,
      type: "function",
      function: { name, arguments: JSON.stringify(input) },
    }));
    const thought = reasoning.length > 0 && { reasoning_content: reasoning.join("\n") };
    const finish_reason = stop ?? (calls.length > 0 ? "tool_calls" : "stop");
    const head = { id: newId("chatcmpl-"), created: 1_800_000_000, model };
    const reported = {
      prompt_tokens: usage.prompt,
      completion_tokens: usage.output + usage.reasoning,
      total_tokens: usage.prompt + usage.output + usage.reasoning,
      prompt_tokens_details: { cached_tokens: usage.read, cache_write_tokens: usage.written },
      completion_tokens_details: { reasoning_tokens: usage.reasoning },
    };
    if (!stream) {
      const said = { role: "assistant", content: text ?? null, refusal: null, ...thought };
      const message = calls.length > 0 ? { ...said, tool_calls: toolCalls } : said;
      const choices = [{ index: 0, message, logprobs: null, finish_reason }];
      return { status: 200, body: { ...head, object: "chat.completion", choices, usage: reported } };
    }

    const wantsUsage = (body.stream_options as { include_usage?: boolean } | undefined)?.include_usage;
    const chunk = (choices: object[], usage: object | null = null) => ({
      ...head,
      object: "chat.completion.chunk",
      choices,
      ...(wantsUsage && { usage }),
    });
    const deltas = [
      { role: "assistant", content: text ? "" : null, ...thought },
      ...halves(text ?? "").map((content) => ({ content })),
      ...toolCalls.flatMap((call, index) => [
        { tool_calls: [{ index, ...call, function: { ...call.function, arguments: "" } }] },
        ...halves(call.function.arguments).map((part) => ({ tool_calls: [{ index, function: { arguments: part } }] })),
      ]),
    ];
    return {
      status: 200,
      events: [
        ...deltas.map((delta) => chunk([{ index: 0, delta, finish_reason: null }])),
        chunk([{ index: 0, delta: {}, finish_reason }]),
        ...(wantsUsage ? [chunk([], reported)] : []),
        "[DONE]",
      ],
    };
  },
};
