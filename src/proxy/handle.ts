import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import type { Logger } from "pino";
import { describeError } from "../describe-error.js";
import { type Refusal, refusalBody } from "../relay/refusal.js";
import { routeOf } from "../relay/route.js";
import type { ClerkApi } from "./clerk-thread.js";
import { type Call, type Forwarding, forward } from "./forward.js";
import { type Access, refuseForeign, refuseForwarding, targetOf } from "./guard.js";
import { pairsOf } from "./headers.js";
import type { Thread } from "./thread.js";

export interface Handling extends Forwarding {
  readonly access: Access;
  readonly clerk: Thread<ClerkApi> | undefined;
  readonly log: Logger;
}

export const INSPECTOR_PATH = "/_keepfold/";
const JSON_TYPE = { "content-type": "application/json" };

export const handle =
  (handling: Handling): RequestListener =>
  async (request: IncomingMessage, response: ServerResponse) => {
    const { target } = targetOf(request);
    const [path = ""] = target.split("?", 1);
    const route = routeOf(request.method ?? "", path);
    const refusal = await answer({ request, response, target, route }, path, handling).catch((error) => {
      // Once the answer has begun, a break reaches the client as a break.
      if (response.headersSent || response.destroyed) return void response.destroy();
      const cause = describeError(error);
      handling.log.error({ error: cause }, "the upstream did not answer");
      const message = `no answer from ${handling.upstream.url.origin}: ${cause.code ?? cause.message}`;
      return { status: 502, code: "UNAVAILABLE", message } satisfies Refusal;
    });
    if (refusal) response.writeHead(refusal.status, JSON_TYPE).end(refusalBody(route?.api, refusal));
  };

async function answer(call: Call, path: string, handling: Handling): Promise<Refusal | undefined> {
  const { request, response } = call;
  if (path === "/healthz") return void response.writeHead(200, JSON_TYPE).end('{"status":"ok"}');
  if (`${path}/`.startsWith(INSPECTOR_PATH)) return refuseForeign(request, handling.access) ?? inspect(call, handling);
  return refuseForwarding(request, handling.access) ?? forward(call, handling);
}

async function inspect({ request, response, target }: Call, { clerk, log }: Handling): Promise<Refusal | undefined> {
  if (!clerk) return { status: 400, code: "NOT_FOUND", message: "a dry run stores nothing to inspect" };
  try {
    const init = { method: request.method ?? "GET", headers: pairsOf(request.rawHeaders) as [string, string][] };
    const { status, headers, body } = await (await clerk.api()).inspect(`http://localhost${target}`, init);
    return void response.writeHead(status, headers.flat()).end(body);
  } catch (error) {
    log.error({ error: describeError(error) }, "the inspector failed");
    return { status: 503, code: "UNAVAILABLE", message: "the inspector failed; the log says why" };
  }
}
