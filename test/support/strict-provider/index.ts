/**
 * A provider on loopback that refuses what the real ones are known to refuse. It speaks Anthropic Messages, OpenAI
 * Chat, OpenAI Responses and Gemini under any path prefix, and shares no code with the product.
 *
 * ```ts
 * const provider = await startStrictProvider({
 *   window: 20_000,
 *   reply: ({ history }) =>
 *     history.length < 9
 *       ? { reasoning: "Look first.", calls: [{ name: "Read", input: { file_path: "a.txt" } }] }
 *       : { text: "Done." },
 * });
 * await new Anthropic({ baseURL: provider.url, apiKey: "dummy" }).messages.create(body);
 * console.log(provider.refusals, provider.requests.at(-1)?.tokens, provider.bill());
 * await provider.close();
 * ```
 */
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import type { Body, Node } from "../rules/wire.js";
import { anthropic } from "./anthropic.js";
import { createCache } from "./cache.js";
import { gemini } from "./gemini.js";
import { readBody, routeOf, send } from "./http.js";
import { openaiChat } from "./openai-chat.js";
import { openaiResponses } from "./openai-responses.js";
import { countText, createMeter, type Measured } from "./prompt.js";
import type { Api, Dialect, Raw, Received, Recorded, Reply } from "./types.js";

export { pricesOf } from "./cache.js";
export { overflowInStream } from "./openai-responses.js";
export type { Api, Call, Raw, Recorded, Reply } from "./types.js";

/** Read afresh for each request, so a test may change `provider.options` as it goes. */
export type StrictOptions = {
  /** The model's answer to a request that broke no rule, or any other answer, such as a 429. Default: "Done." */
  reply?: (request: Recorded) => Reply | Raw | Promise<Reply | Raw>;
  /** The most tokens in a prompt. Default: no limit. */
  window?: number;
  /** Scales the provider's count, which at the default of 1 is near o200k. */
  ratio?: number;
  /** Replaces the API's own overflow error, for example with `overflowInStream` or a gateway's wording. */
  overflow?: (request: Recorded, window: number) => Reply | Raw;
  /** Default: any free port. */
  port?: number;
};

export type StrictProvider = Awaited<ReturnType<typeof startStrictProvider>>;

const dialects: Record<Api, Dialect> = {
  anthropic,
  "openai-chat": openaiChat,
  "openai-responses": openaiResponses,
  gemini,
};

/** Whether the later prompt starts with the whole of the earlier one. */
export const continues = (earlier: Recorded, later: Recorded) =>
  later.prefixes[earlier.prefixes.length - 1] === earlier.prefixes.at(-1);

function historyOf(api: Api, body: Body): Node[] {
  const list = body[dialects[api].list];
  if (api === "openai-responses" && typeof list === "string") return [{ role: "user", content: list }];
  return Array.isArray(list) ? list : [];
}

export async function startStrictProvider(options: StrictOptions = {}) {
  /** Every request for a completion, refused or not, in order of arrival. */
  const requests: Recorded[] = [];
  /** Why each refused request was refused, requests to count tokens included. */
  const refusals: string[] = [];
  const [meter, charge] = [createMeter(), createCache()];
  const measure = (request: Received) => meter(dialects[request.api].blocks(request), options.ratio ?? 1);
  let ids = 0;
  const newId = (prefix: string) => prefix + createHash("sha256").update(String(ids++)).digest("hex").slice(0, 24);

  function complete(request: Recorded, prompt: Measured[], reply: Reply): Raw {
    const { text = "", calls = [], reportedTokens } = reply;
    const reasoning = [reply.reasoning ?? []].flat();
    const count = (texts: string[]) => Math.ceil(countText(texts.join(" ")) * (options.ratio ?? 1));
    request.charge = charge(request, prompt);
    const usage = {
      ...(reportedTokens === undefined ? request.charge : { read: 0, written: 0, plain: reportedTokens }),
      prompt: reportedTokens ?? request.tokens,
      output: count([text, ...calls.map(({ name, input }) => name + JSON.stringify(input))]),
      reasoning: count(reasoning),
    };
    return dialects[request.api].answer(request, { ...reply, reasoning, calls, usage, newId });
  }

  async function answer(incoming: IncomingMessage): Promise<Raw> {
    const route = routeOf(incoming);
    if (incoming.headers.upgrade) return { status: 426 };
    if (!route) return { status: 404, body: { error: { type: "not_found_error", message: "Not found" } } };
    const { api, credential } = route;
    const dialect = dialects[api];
    const faults: string[] = [];
    const body = await readBody(incoming).catch((error): Body => {
      faults.push(`X7 The request body is not valid JSON: ${error.message}`);
      return {};
    });
    const received: Received = {
      api,
      path: incoming.url ?? "",
      headers: incoming.headers,
      credential,
      model: route.model ?? String(body.model),
      stream: route.streams || body.stream === true,
      body,
      history: historyOf(api, body),
    };
    const prompt = measure(received);
    const tokens = prompt.at(-1)?.tokens ?? 0;
    const request: Recorded = { ...received, tokens, prefixes: prompt.map(({ prefix }) => prefix), status: 0 };
    if (!route.onlyCounts) requests.push(request);
    if (faults.length === 0) faults.push(...dialect.faults(received));

    const { window = Number.POSITIVE_INFINITY, reply = () => ({ text: "Done." }) } = options;
    let outcome: Reply | Raw;
    if (faults[0]) {
      request.refusal = faults.join("\n");
      // The rule's id is for the test; a real provider gives none.
      outcome = dialect.error(faults[0].replace(/^\S+ /, ""));
    } else if (route.onlyCounts) {
      outcome = { status: 200, body: api === "gemini" ? { totalTokens: tokens } : { input_tokens: tokens } };
    } else if (tokens > window) {
      request.refusal = `OVERFLOW ${tokens} tokens in a window of ${window}`;
      outcome = options.overflow?.(request, window) ?? dialect.overflow(tokens, window);
    } else outcome = await reply(request);

    if (request.refusal) refusals.push(request.refusal);
    const raw = "status" in outcome ? outcome : complete(request, prompt, outcome);
    request.status = raw.status;
    return raw;
  }

  const server = createServer(async (incoming, response) => {
    const raw = await answer(incoming).catch((error): Raw => {
      refusals.push(`CRASH ${error.stack}`);
      return { status: 500, body: { error: { type: "api_error", message: String(error) } } };
    });
    send(response, raw);
  });
  // On a busy machine, a connection that the server closes just as the client reuses it would fail a test.
  server.keepAliveTimeout = 0;
  await once(server.listen(options.port ?? 0, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    options,
    requests,
    refusals,
    /** What the prompts have cost so far, in uncached input tokens. */
    bill: () => requests.reduce((sum, request) => sum + (request.charge?.cost ?? 0), 0),
    /** The provider's count of a body, with no request made. It adds up over messages, but for rounding. */
    count: (api: Api, body: object) =>
      measure({ api, body, history: historyOf(api, body as Body) } as Received).at(-1)?.tokens ?? 0,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
