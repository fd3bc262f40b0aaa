import type { IncomingMessage, ServerResponse } from "node:http";
import { PassThrough } from "node:stream";
import { pipeline } from "node:stream/promises";
import { crc32 } from "node:zlib";
import { tooLarge } from "../relay/content-encoding.js";
import { credentialOf } from "../relay/credential.js";
import type { Desk } from "../relay/plan.js";
import type { Refusal } from "../relay/refusal.js";
import { BODY_HEADERS, headersFor, type Relayed, relay } from "../relay/relay.js";
import type { Route } from "../relay/route.js";
import { TOKEN_HEADER } from "./guard.js";
import { endToEnd, lengthLast, pairsOf, without } from "./headers.js";
import type { Upstream, UpstreamAnswer } from "./upstream.js";

export interface Forwarding {
  readonly upstream: Upstream;
  readonly maxBody: number;
  deskFor(affinity: number): Desk;
}

export interface Call {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly target: string;
  readonly route: Route | undefined;
}

const SESSION_HEADERS = ["x-claude-code-session-id", "session-id", "session_id", "x-session-id"];
/** Without one of those: bytes that are past most system prompts, and so stay the same in one conversation alone. */
const SAMPLE = [40_000, 40_200] as const;

/** Sends a request on and streams the answer back, unless there is a refusal to give instead. */
export async function forward(call: Call, forwarding: Forwarding): Promise<Refusal | undefined> {
  const { response } = call;
  const hangUp = new AbortController();
  response.once("close", () => response.writableFinished || hangUp.abort());
  const relayed = await exchange(call, forwarding, hangUp.signal);
  if ("refusal" in relayed) return relayed.refusal;

  const { answer, body, ticket } = relayed;
  response.sendDate = false;
  response.writeHead(answer.status, lengthLast([...endToEnd(answer.headers), ...headersFor(ticket)]).flat());
  // `flushHeaders` would send them as UTF-8.
  response.write(Buffer.alloc(0));
  await pipeline(body, response);
  return undefined;
}

async function exchange(call: Call, forwarding: Forwarding, signal: AbortSignal): Promise<Relayed<UpstreamAnswer>> {
  const { request, target, route } = call;
  const { upstream, maxBody, deskFor } = forwarding;
  const headers = without(endToEnd(pairsOf(request.rawHeaders)), ["host", "expect", TOKEN_HEADER]);
  const outgoing = { method: request.method ?? "GET", target, headers, signal };
  if (!route) {
    const hasBody = request.headers["transfer-encoding"] || Number(request.headers["content-length"]) > 0;
    const answer = await upstream.send({ ...outgoing, body: hasBody ? uploadOf(request) : undefined });
    return { answer, body: answer.body };
  }

  const body = await readBody(request, maxBody);
  if (!body) return { refusal: { status: 413, code: "INPUT_TOO_LARGE", message: tooLarge(maxBody).message } };
  const header = (name: string) => request.headers[name];
  const credential = credentialOf(header, new URLSearchParams(target.split("?")[1]));
  const incoming = {
    route,
    body,
    credential,
    encoding: request.headers["content-encoding"],
    upstream: upstream.url.href,
  };
  const desk = deskFor(crc32(SESSION_HEADERS.map(header).join("") || body.subarray(...SAMPLE)));
  return relay(desk, incoming, (folded) =>
    upstream.send(
      folded ? { ...outgoing, headers: without(headers, BODY_HEADERS), body: folded } : { ...outgoing, body },
    ),
  );
}

/** What the provider does not wait for is read and dropped, since many clients listen only once they have sent it all. */
const uploadOf = (request: IncomingMessage) => request.pipe(new PassThrough()).once("close", () => request.resume());

/** Undefined past the limit. The rest is then read and dropped, so that the client gets to hear the refusal. */
async function readBody(request: IncomingMessage, maxBytes: number): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  if (!(Number(request.headers["content-length"]) > maxBytes)) {
    for await (const chunk of request.iterator({ destroyOnReturn: false })) {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > maxBytes) break;
    }
    if (bytes <= maxBytes) return Buffer.concat(chunks, bytes);
  }
  request.resume();
  return undefined;
}
