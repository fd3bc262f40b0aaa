import { anthropic as rules } from "../rules/anthropic.js";
import { blocksOf, type Node } from "../rules/wire.js";
import { halves } from "./halves.js";
import { BINDING_BETA, bindingOf, reviewThinking } from "./thinking.js";
import type { Dialect, Event, Received } from "./types.js";

const OLDER_MODELS = /claude-(?:3|(?:opus|sonnet|haiku)-4(?!-[6-9]))/;

const blocks = ({ body, history }: Received) => [
  ...(body.tools ?? []).filter((tool) => !tool.defer_loading).map((node) => ({ section: "tools", node })),
  ...blocksOf(body.system).map((node) => ({ section: "system", node })),
  ...history.flatMap(({ role, content }, at) =>
    blocksOf(content).map((node, n) => ({ section: `${role} message`, node, path: `messages.${at}.content.${n}` })),
  ),
];

const error = (message: string) => ({
  status: 400,
  body: { type: "error", error: { type: "invalid_request_error", message }, request_id: "req_refused" },
});

export const anthropic: Dialect = {
  list: "messages",
  blocks,
  error,
  overflow: (tokens, window) => error(`prompt is too long: ${tokens} tokens > ${window} maximum`),

  *faults(request) {
    const { body, history, headers, model, path } = request;
    yield* rules(history, { body, allowOpenEnd: false });
    yield* reviewThinking(request, blocks(request)).faults;
    if (bindingOf(request) && !headers["anthropic-beta"]?.includes(BINDING_BETA)) {
      yield "A16 thinking.block_binding: Extra inputs are not permitted";
    }
    if (OLDER_MODELS.test(model) && history.some(({ role }) => role === "system")) {
      yield 'A11 messages: Unexpected role "system"';
    }
    if (path.includes("count_tokens")) return;
    if (typeof body.max_tokens !== "number") yield "BODY max_tokens: Field required";
    const last = history.at(-1);
    const paused = blocksOf(last?.content).some(({ type }) => type === "server_tool_use");
    if (last?.role === "assistant" && !paused && !OLDER_MODELS.test(model)) {
      yield "A10 This model does not support assistant message prefill.";
    }
  },

  answer(request, { text, reasoning, calls, stop, usage, newId }) {
    const { sign, dropped } = reviewThinking(request, blocks(request));
    const content: Node[] = [
      ...reasoning.map((thinking) => ({
        type: "thinking",
        thinking,
        signature: sign(thinking, newId(""), reasoning.length),
      })),
      ...(text ? [{ type: "text", text }] : []),
      ...calls.map(({ id = newId("toolu_"), name, input }) => ({ type: "tool_use", id, name, input })),
    ];
    const ending = { stop_reason: stop ?? (calls.length > 0 ? "tool_use" : "end_turn"), stop_sequence: null };
    const message = {
      id: newId("msg_"),
      type: "message",
      role: "assistant",
      model: request.model,
      content,
      ...ending,
      usage: {
        input_tokens: usage.plain,
        cache_creation_input_tokens: usage.written,
        cache_read_input_tokens: usage.read,
        output_tokens: usage.output + usage.reasoning,
      },
      ...(dropped.length > 0 && { input_transformations: dropped.map((path) => ({ type: "thinking_dropped", path })) }),
    };
    if (!request.stream) return { status: 200, body: message };

    const opening = { ...message, content: [], stop_reason: null, usage: { ...message.usage, output_tokens: 1 } };
    // U1: the input fields of the last usage may be null.
    const closing = { input_tokens: null, cache_read_input_tokens: null, output_tokens: message.usage.output_tokens };
    return {
      status: 200,
      events: [
        { type: "message_start", message: opening },
        { type: "ping" },
        ...content.flatMap(blockEvents),
        { type: "message_delta", delta: ending, usage: closing },
        { type: "message_stop" },
      ],
    };
  },
};

function blockEvents(block: Node, index: number): Event[] {
  const events = (empty: object, deltas: object[]) => [
    { type: "content_block_start", index, content_block: { ...block, ...empty } },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ];
  if (block.type === "text") {
    const deltas = halves(block.text ?? "").map((text) => ({ type: "text_delta", text }));
    return events({ text: "" }, deltas);
  }
  if (block.type === "tool_use") {
    const json = halves(JSON.stringify(block.input)).map((part) => ({ type: "input_json_delta", partial_json: part }));
    return events({ input: {} }, json);
  }
  return events({ thinking: "", signature: "" }, [
    ...halves(String(block.thinking)).map((thinking) => ({ type: "thinking_delta", thinking })),
    { type: "signature_delta", signature: block.signature },
  ]);
}
