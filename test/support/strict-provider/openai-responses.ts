import { openaiResponses as rules } from "../rules/openai-responses.js";
import { blocksOf, type Node } from "../rules/wire.js";
import { halves } from "./halves.js";
import { openaiError } from "./openai-chat.js";
import { seal, unseal } from "./seal.js";
import type { Call, Completion, Dialect, Event, Raw } from "./types.js";

const TOO_LONG = "Your input exceeds the context window of this model. Please adjust your input and try again.";
const overflow = () => openaiError(TOO_LONG, "context_length_exceeded", "input");

const numbered = (events: object[]): Event[] => events.map((event, at) => ({ ...event, sequence_number: at }));
function opening(response: object) {
  const started = { ...response, status: "in_progress", output: [], usage: null };
  return ["response.created", "response.in_progress"].map((type) => ({ type, response: started }));
}

/** O5 as a stream delivers it: status 200, the usual first events, and only then the error. */
export function overflowInStream(): Raw {
  const response = { id: "resp_refused", object: "response", output: [] };
  const { error } = overflow().body;
  const failed = { ...response, status: "failed", error: { code: error.code, message: error.message } };
  return {
    status: 200,
    events: numbered([...opening(response), { type: "error", error }, { type: "response.failed", response: failed }]),
  };
}

export const openaiResponses: Dialect = {
  list: "input",
  blocks: ({ body, history }) => [
    ...(body.tools ?? []).map((node) => ({ section: "tools", node })),
    ...blocksOf(body.instructions as string | undefined).map((node) => ({ section: "system", node })),
    ...history.map((node) => ({ section: node.type === "additional_tools" ? "tools" : "item", node })),
  ],
  error: openaiError,
  overflow,

  *faults({ body, history, credential }) {
    yield* rules(history, { body, allowOpenEnd: false });
    for (const [at, { type, id, call_id, encrypted_content }] of history.entries()) {
      if (typeof call_id === "string" && !/^.{1,64}$/.test(call_id)) yield `R11 Invalid 'input[${at}].call_id'`;
      if (body.store === false && (type === "item_reference" || (type === "reasoning" && !encrypted_content))) {
        yield `R5 Item with id '${id}' not found. Items are not persisted when \`store\` is set to false.`;
      }
      if (type !== "reasoning" || !encrypted_content) continue;
      // Some clients drop every item id, which is allowed.
      const claims = unseal<{ id: string; next?: string }>(credential, encrypted_content);
      const next = history[at + 1]?.id;
      if (!claims || (id && id !== claims.id)) yield `R6 The encrypted content for item ${id} could not be verified.`;
      else if (next && next !== claims.next) {
        yield `R3 Item '${id}' of type 'reasoning' was provided without its required following item.`;
      }
    }
  },

  answer({ body, model, stream, credential }, { text, reasoning, calls, stop, usage, newId }) {
    const output: Node[] = calls.map((call) => callItem(call, newId));
    if (text) {
      const content = [{ type: "output_text", text, annotations: [] }];
      output.unshift({ type: "message", id: newId("msg_"), role: "assistant", status: "completed", content });
    }
    // A model that reasons does so in every response, whether or not it shows a summary.
    if (output.length > 0 && !model.startsWith("gpt-4")) {
      const id = newId("rs_");
      const summary = reasoning.map((text) => ({ type: "summary_text", text }));
      const encrypts = body.store === false || String(body.include).includes("reasoning.encrypted_content");
      const sealed = encrypts && { encrypted_content: seal(credential, { id, next: output[0]?.id }) };
      output.unshift({ type: "reasoning", id, summary, ...sealed });
    }
    const response = {
      id: newId("resp_"),
      object: "response",
      created_at: 1_800_000_000,
      model,
      status: stop ? "incomplete" : "completed",
      error: null,
      incomplete_details: stop ? { reason: stop } : null,
      output,
      usage: {
        input_tokens: usage.prompt,
        input_tokens_details: { cached_tokens: usage.read, cache_write_tokens: usage.written },
        output_tokens: usage.output + usage.reasoning,
        output_tokens_details: { reasoning_tokens: usage.reasoning },
        total_tokens: usage.prompt + usage.output + usage.reasoning,
      },
    };
    if (!stream) return { status: 200, body: response };
    const closing = { type: `response.${response.status}`, response };
    return { status: 200, events: numbered([...opening(response), ...output.flatMap(itemEvents), closing]) };
  },
};

function callItem({ id, name, input, namespace }: Call, newId: Completion["newId"]): Node {
  const call = { call_id: id ?? newId("call_"), name, namespace, status: "completed" };
  if (typeof input === "string") return { type: "custom_tool_call", id: newId("ctc_"), ...call, input };
  return { type: "function_call", id: newId("fc_"), ...call, arguments: JSON.stringify(input) };
}

function itemEvents(item: Node, output_index: number) {
  const event = (name: string, fields: object) => ({ type: `response.${name}`, output_index, ...fields });
  const written = (name: string, field: string, whole: unknown, place = {}) => [
    ...halves(String(whole)).map((delta) => event(`${name}.delta`, { item_id: item.id, ...place, delta })),
    event(`${name}.done`, { item_id: item.id, ...place, [field]: whole }),
  ];
  const parts = (list: unknown, partName: string, textName: string, index: string) =>
    (list as Node[]).flatMap((part, at) => [
      event(`${partName}.added`, { item_id: item.id, [index]: at, part: { ...part, text: "" } }),
      ...written(textName, "text", part.text, { [index]: at }),
      event(`${partName}.done`, { item_id: item.id, [index]: at, part }),
    ]);
  const around = (empty: object, events: object[]) => [
    event("output_item.added", { item: { ...item, ...empty } }),
    ...events,
    event("output_item.done", { item }),
  ];
  switch (item.type) {
    case "message":
      return around({ content: [] }, parts(item.content, "content_part", "output_text", "content_index"));
    case "function_call":
      return around({ arguments: "" }, written("function_call_arguments", "arguments", item.arguments));
    case "custom_tool_call":
      return around({ input: "" }, written("custom_tool_call_input", "input", item.input));
    default:
      return around(
        { summary: [], encrypted_content: undefined },
        parts(item.summary, "reasoning_summary_part", "reasoning_summary_text", "summary_index"),
      );
  }
}
