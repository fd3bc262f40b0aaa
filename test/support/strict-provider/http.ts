import type { IncomingMessage, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import type { Body } from "../rules/wire.js";
import type { Api, Raw } from "./types.js";

const routes: [Api, RegExp][] = [
  ["anthropic", /\/messages(?:\/count_tokens)?$/],
  ["openai-chat", /\/chat\/completions$/],
  ["openai-responses", /\/responses$/],
  ["gemini", /\/models\/([^/:]+):(?:generateContent|streamGenerateContent|countTokens)$/],
];

export function routeOf({ method, url = "", headers }: IncomingMessage) {
  const { pathname, searchParams } = new URL(url, "http://127.0.0.1");
  const [api, pattern] = routes.find(([, pattern]) => pattern.test(pathname)) ?? [];
  if (method !== "POST" || !api) return undefined;
  const key = headers["x-api-key"] ?? headers["x-goog-api-key"] ?? headers.authorization ?? searchParams.get("key");
  return {
    api,
    credential: String(key ?? "").replace(/^Bearer /, ""),
    model: pattern?.exec(pathname)?.[1],
    streams: pathname.endsWith(":streamGenerateContent"),
    onlyCounts: /count_?tokens$/i.test(pathname),
  };
}

/** Throws on bad UTF-8, bad JSON and lone surrogates (X7). */
export async function readBody(request: IncomingMessage): Promise<Body> {
  const sent = await buffer(request);
  const bytes = request.headers["content-encoding"] === "gzip" ? gunzipSync(sent) : sent;
  const json = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  if (!/\\ud[89a-f]/i.test(json)) return JSON.parse(json);
  return JSON.parse(json, (key, value) => {
    if (key.isWellFormed() && (typeof value !== "string" || value.isWellFormed())) return value;
    throw new Error("no low surrogate in string");
  });
}

export function send(response: ServerResponse, { status, headers, body, events }: Raw) {
  if (!events) {
    const isJson = typeof body === "object";
    response.writeHead(status, { "content-type": isJson ? "application/json" : "text/plain", ...headers });
    response.end(isJson ? JSON.stringify(body) : body);
    return;
  }
  response.writeHead(status, { "content-type": "text/event-stream", "cache-control": "no-cache", ...headers });
  for (const event of events) {
    if (typeof event === "string") response.write(`data: ${event}\n\n`);
    else response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
  }
  response.end();
}
