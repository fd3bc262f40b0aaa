import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

export type Protocol = "chat" | "responses" | "anthropic" | "gemini";
type Finish = "stop" | "length" | "tool" | "filter";
type Json = Record<string, unknown>;

export interface Received {
  readonly protocol: Protocol;
  readonly path: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: Json;
  /** All the text of the request, system included. */
  readonly text: string;
  /** Settles when the response has ended or either side has hung up. */
  readonly closed: Promise<unknown>;
}

export interface Streamed {
  text?: string;
  reasoning?: string;
  finish?: Finish;
  /** After the text: `die` drops the connection, `end` closes it with no finish event, `hang` stays silent. */
  cut?: "die" | "end" | "hang";
  /** After the text: an error event, though the status was 200. */
  error?: string;
  /** Default: a quarter of the request's characters. */
  inputTokens?: number;
}

/** A `body` is sent as it is, a `message` in the protocol's error envelope. */
export type Refused = { status: number; message?: string; body?: string; headers?: Record<string, string> };
/** A string is a finished reply with that text. */
export type Behaviour = string | Streamed | Refused;
export type Step = Behaviour | ((request: Received, index: number) => Behaviour | Promise<Behaviour>);

/** Never answers, not even with headers. */
export const silence = () => new Promise<never>(() => {});

/**
 * A streaming model provider on a loopback port, which tells the protocol from the path. Each request takes the next
 * step of the script, and the last step repeats.
 */
export async function startMockProvider(...script: Step[]) {
  const requests: Received[] = [];
  const server = createServer(async (incoming, response) => {
    const { url: path = "", headers } = incoming;
    const closed = once(response, "close");
    const body = (await json(incoming).catch(() => ({}))) as Json;
    const request = { protocol: protocolOf(path), path, headers, body, text: textsIn(body).join("\n"), closed };
    const index = requests.push(request) - 1;
    const step = script[Math.min(index, script.length - 1)] ?? "Done.";
    respond(response, request, typeof step === "function" ? await step(request, index) : step);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const close = async () => {
    server.close().closeAllConnections();
    await once(server, "close");
  };
  return { url, baseURL: `${url}/v1`, requests, close };
}

function protocolOf(path: string): Protocol {
  if (/generateContent/i.test(path)) return "gemini";
  return path.includes("/messages") ? "anthropic" : path.includes("/responses") ? "responses" : "chat";
}

function textsIn(value: unknown, key = ""): string[] {
  if (typeof value === "string") return /^(?:text|content|system|instructions|input)$/.test(key) ? [value] : [];
  return Object.entries(value ?? {}).flatMap(([name, item]) => textsIn(item, name));
}

function respond(response: ServerResponse, request: Received, behaviour: Behaviour): void {
  const reply = typeof behaviour === "string" ? { text: behaviour } : behaviour;
  const wire = WIRES[request.protocol];
  if ("status" in reply) {
    response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
    response.end(reply.body ?? JSON.stringify(wire.error(reply.message ?? "Refused.", reply.status)));
    return;
  }
  const { text = "", reasoning, finish = "stop", cut, error, inputTokens = Math.ceil(request.text.length / 4) } = reply;
  const events = [...wire.start(inputTokens, reasoning), ...(text.match(/.{1,40}/gsu) ?? []).map(wire.delta)];
  if (error) events.push(wire.error(error, 400));
  else if (!cut) events.push(...wire.end(finish, inputTokens, Math.ceil(text.length / 4)));
  const data = events.map((event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
  if (request.protocol === "chat" && !cut) data.push("data: [DONE]\n\n");
  response.writeHead(200, { "content-type": "text/event-stream" });
  if (cut === "die") response.write(data.join(""), () => response.destroy());
  else if (cut === "hang") response.write(data.join(""));
  else response.end(data.join(""));
}

interface Wire {
  start(input: number, reasoning: string | undefined): Json[];
  delta(text: string): Json;
  end(finish: Finish, input: number, output: number): Json[];
  error(message: string, status: number): Json;
}

const choice = (delta: Json, finish_reason: string | null = null) => ({
  choices: [{ index: 0, delta, finish_reason }],
});
const candidate = (part: Json, finishReason?: string) => ({
  candidates: [{ content: { role: "model", parts: [part] }, finishReason }],
});
const block = (index: number, content_block: Json) => ({ type: "content_block_start", index, content_block });
const blockDelta = (index: number, delta: Json) => ({ type: "content_block_delta", index, delta });
const blockStop = (index: number) => ({ type: "content_block_stop", index });
const item = (stage: string, item: Json) => ({ type: `response.output_item.${stage}`, output_index: 0, item });
const when = (condition: unknown, ...events: Json[]) => (condition ? events : []);
const CALL = { name: "search", arguments: "{}" };

const WIRES: Record<Protocol, Wire> = {
  chat: {
    start: (_, reasoning) => [choice({ role: "assistant", reasoning_content: reasoning })],
    delta: (content) => choice({ content }),
    end: (finish, prompt_tokens, completion_tokens) => [
      ...when(
        finish === "tool",
        choice({ tool_calls: [{ index: 0, id: "call_1", type: "function", function: CALL }] }),
      ),
      choice({}, { stop: "stop", length: "length", tool: "tool_calls", filter: "content_filter" }[finish]),
      { choices: [], usage: { prompt_tokens, completion_tokens } },
    ],
    error: (message) => ({ error: { message, type: "invalid_request_error" } }),
  },
  responses: {
    start: () => [
      { type: "response.created", response: { id: "resp_1", created_at: 0, model: "mock" } },
      item("added", { type: "message", id: "msg_1" }),
    ],
    delta: (delta) => ({ type: "response.output_text.delta", item_id: "msg_1", delta }),
    end(finish, input_tokens, output_tokens) {
      const reason = { stop: "", tool: "", length: "max_output_tokens", filter: "content_filter" }[finish];
      const call = { type: "function_call", id: "fc_1", call_id: "call_1", status: "completed", ...CALL };
      const response = { incomplete_details: reason ? { reason } : null, usage: { input_tokens, output_tokens } };
      return [
        item("done", { type: "message", id: "msg_1" }),
        ...when(finish === "tool", item("added", call), item("done", call)),
        { type: reason ? "response.incomplete" : "response.completed", response },
      ];
    },
    error: (message) => ({
      type: "error",
      sequence_number: 0,
      error: { message, type: "invalid_request_error", code: "invalid_request" },
    }),
  },
  anthropic: {
    start: (input_tokens, thinking) => [
      { type: "message_start", message: { id: "msg_1", role: "assistant", model: "mock", usage: { input_tokens } } },
      ...when(thinking, block(0, { type: "thinking", thinking: "" })),
      ...when(thinking, blockDelta(0, { type: "thinking_delta", thinking }), blockStop(0)),
      block(1, { type: "text", text: "" }),
    ],
    delta: (text) => blockDelta(1, { type: "text_delta", text }),
    end(finish, _, output_tokens) {
      const stop_reason = { stop: "end_turn", length: "max_tokens", tool: "tool_use", filter: "refusal" }[finish];
      return [
        blockStop(1),
        ...when(finish === "tool", block(2, { type: "tool_use", id: "toolu_1", name: CALL.name }), blockStop(2)),
        { type: "message_delta", delta: { stop_reason }, usage: { output_tokens } },
        { type: "message_stop" },
      ];
    },
    error: (message) => ({ type: "error", error: { type: "invalid_request_error", message } }),
  },
  gemini: {
    start: (_, text) => when(text, candidate({ text, thought: true })),
    delta: (text) => candidate({ text }),
    end(finish, promptTokenCount, candidatesTokenCount) {
      const part = finish === "tool" ? { functionCall: { name: CALL.name, args: {} } } : { text: "" };
      const reason = { stop: "STOP", length: "MAX_TOKENS", tool: "STOP", filter: "SAFETY" }[finish];
      return [{ ...candidate(part, reason), usageMetadata: { promptTokenCount, candidatesTokenCount } }];
    },
    error: (message, code) => ({ error: { code, message, status: "INVALID_ARGUMENT" } }),
  },
};
