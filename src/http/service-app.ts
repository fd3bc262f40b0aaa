import { isUtf8 } from "node:buffer";
import type { Context } from "hono";
import { z } from "zod";
import { KeepfoldError } from "../error.js";
import { swarmApi } from "../handoff/swarm/swarm-api.js";
import type { SessionApi } from "../service/api.js";
import { restoreLongNumbers } from "../transcript/long-numbers.js";
import { authenticate, identify } from "./auth.js";
import type { App } from "./base-app.js";
import { rateLimiter } from "./rate-limit.js";
import { readJson } from "./read-json.js";
import { type Operation, ROUTES } from "./routes.js";
import { SWARM_ROUTES } from "./swarm-routes.js";
import { type WorkerAppOptions, workerApp } from "./worker-app.js";

export interface ServiceAppOptions extends WorkerAppOptions {
  readonly tenant: (name: string) => SessionApi;
  /** In bytes. */
  readonly maxBody: number;
  /** Requests a minute for each tenant and each worker's key, or 0 for no limit. */
  readonly rateLimit: number;
}

/** The HTTP API. Input is only decoded here: `Api` validates it, so a refusal reads the same as in process. */
export function serviceApp(options: ServiceAppOptions): App {
  const app = workerApp(options);
  const secondsToWait = rateLimiter(options.rateLimit);
  let document: object | undefined;

  app.get("/openapi.json", async (c) => {
    document ??= (await import("./openapi.js")).openApiDocument();
    return c.json(document);
  });

  function limit(c: Context, bucket: string): void {
    const seconds = secondsToWait(bucket);
    if (seconds === 0) return;
    c.header("Retry-After", String(seconds));
    throw new KeepfoldError("RATE_LIMITED", `over ${options.rateLimit} requests a minute; try again in ${seconds} s`);
  }
  const bodyOf = (c: Context, { body }: Operation, isHashed = false) =>
    body && readJson(c.req.raw, options.maxBody, { isHashed });
  const mount = ({ method, path, reply }: Operation, answer: (c: Context) => Promise<unknown>) =>
    app.on(method, path.replace(/\{(\w+)\}/g, ":$1"), async (c) => {
      const answered = await answer(c);
      if (!reply) return c.body(null, 204);
      return c.body(restoreLongNumbers(JSON.stringify(answered)), 200, { "Content-Type": "application/json" });
    });

  app.use("/v1/*", (c, next) => {
    c.header("Cache-Control", "no-store");
    return next();
  });

  // Ahead of the guard below, which keeps a worker's key from every other route, present or future.
  for (const route of Object.values(SWARM_ROUTES)) {
    mount(route, async (c) => {
      const actor = await identify(c, options.database.db, options.token);
      c.set("tenant", actor.tenant);
      // A worker that runs wild must not use up the requests that its owner needs to stop it.
      limit(c, actor.as ? `${actor.tenant}\n${actor.keyId}` : actor.tenant);
      const { swarmId = "", workerId = "", attemptKey = "" } = c.req.param();
      const call = { ref: { swarmId, workerId }, attemptKey, body: await bodyOf(c, route, true) };
      return route.call(swarmApi(options.database, actor), call);
    });
  }

  app.use("/v1/*", async (c, next) => {
    c.set("tenant", await authenticate(c, options.database.db, options.token));
    limit(c, c.get("tenant"));
    return next();
  });

  for (const route of Object.values(ROUTES)) {
    mount(route, async (c) =>
      route.call(options.tenant(c.get("tenant")), {
        id: c.req.param("id") ?? "",
        ref: wholeNumber(c.req.param("ref") ?? ""),
        query: queryOf(c, route.query),
        body: await bodyOf(c, route),
        idempotencyKey: headerText(c.req.header("idempotency-key")),
      }),
    );
  }
  return app;
}

/** `Number` alone would read "" as 0 and "0x10" as 16. */
const wholeNumber = (text: string) => (/^-?\d+$/.test(text) ? Number(text) : Number.NaN);

function queryOf(c: Context, schema: z.ZodObject | undefined): Record<string, unknown> {
  const query: Record<string, unknown> = {};
  for (const [key, field] of Object.entries(schema?.shape ?? {})) {
    const text = c.req.query(key);
    const isNumber = (field instanceof z.ZodOptional ? field.unwrap() : field) instanceof z.ZodNumber;
    if (text !== undefined) query[key] = isNumber ? wholeNumber(text) : text;
  }
  return query;
}

/** Node gives a header's bytes as Latin-1. */
function headerText(header: string | undefined): string | undefined {
  const bytes = header && Buffer.from(header, "latin1");
  return bytes && isUtf8(bytes) ? bytes.toString() : header;
}
