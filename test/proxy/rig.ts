import { once } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
// Built code, since the proxy starts threads from its own files.
import { type ProxyOptions, startProxy } from "../../dist/proxy/start-proxy.js";
import { createLog } from "../../src/http/log.js";
import { prose, step, toRequest, user } from "../support/conversation.js";
import { freshDatabase } from "../support/databases.js";

export type Seen = { request: IncomingMessage; body: Buffer };
type Respond = (response: ServerResponse, seen: Seen) => unknown;

export const JSON_TYPE = { "content-type": "application/json" };
export const SSE_TYPE = { "content-type": "text/event-stream" };
export const sse = (...events: object[]) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");

/** An upstream that records bytes, and answers as `respond` says at the time. */
export async function plainUpstream(respond: Respond = (response) => response.writeHead(200, JSON_TYPE).end("{}")) {
  const seen: Seen[] = [];
  const server = createServer(async (request, response) => {
    seen.push({ request, body: await buffer(request) });
    await upstream.respond(response, seen.at(-1) as Seen);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => void server.close().closeAllConnections();
  onTestFinished(stop);
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const upstream = { url, seen, respond, stop, last: () => JSON.parse(String(seen.at(-1)?.body)) };
  return upstream;
}

export async function proxyFor(upstream: string, options: Partial<ProxyOptions> = {}) {
  const lines: string[] = [];
  const db = options.db ?? (await freshDatabase("sqlite"));
  const log = createLog("debug", { write: (line) => void lines.push(line) });
  const proxy = await startProxy({ upstream, log, options: { budget: 4000 }, ...options, db });
  let closing: Promise<void> | undefined;
  const close = () => (closing ??= proxy.close());
  onTestFinished(close);
  const { port } = new URL(proxy.url);

  /** With nothing added, decoded or tidied, as `fetch` would. */
  async function open(path: string, body?: object | string, headers = {}, method = body ? "POST" : "GET") {
    const outgoing = request({ host: "127.0.0.1", port, path, method, headers, agent: false });
    outgoing.end(typeof body === "string" || body instanceof Uint8Array ? body : body && JSON.stringify(body));
    return ((await once(outgoing, "response")) as [IncomingMessage])[0];
  }
  async function call(...args: Parameters<typeof open>) {
    const response = await open(...args);
    const bytes = await buffer(response);
    return { status: response.statusCode, headers: response.headers, bytes, json: () => JSON.parse(String(bytes)) };
  }
  return { ...proxy, db, close, open, call, logged: () => lines.join("") };
}

export const PATHS = {
  anthropic: "/v1/messages?beta=true",
  "openai-chat": "/v1/chat/completions",
  "openai-responses": "/v1/responses",
  gemini: "/v1beta/models/gemini-2.5-pro:generateContent",
} as const;

/** About 300 tokens a step. */
export const history = (steps: number, api: keyof typeof PATHS = "anthropic", task = "Audit the ledger.") =>
  toRequest(
    api,
    [
      user(task),
      ...Array.from({ length: steps }, (_, at) =>
        step({
          text: `Reading part ${at}.`,
          calls: [{ name: "Read", args: { path: `part-${at}.txt` }, result: prose(at, 200) }],
        }),
      ),
    ],
    { system: "You audit.", tools: ["Read"] },
  );
