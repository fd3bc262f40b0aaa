import { isUtf8 } from "node:buffer";
import type { Context } from "hono";
import { z } from "zod";
import { KeepfoldError } from "../error.js";
import type { Api } from "../service/api.js";
import { authenticate } from "./auth.js";
import type { App } from "./base-app.js";
import { rateLimiter } from "./rate-limit.js";
import { readJson } from "./read-json.js";
import { ROUTES } from "./routes.js";
import { type WorkerAppOptions, workerApp } from "./worker-app.js";

export interface ServiceAppOptions extends WorkerAppOptions {
  readonly tenant: (name: string) => Api;
  /** In bytes. */
  readonly maxBody: number;
  /** Requests a minute for each tenant, or 0 for no limit. */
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

  app.use("/v1/*", async (c, next) => {
    c.header("Cache-Control", "no-store");
    c.set("tenant", await authenticate(c, options.database.db, options.token));
    const seconds = secondsToWait(c.get("tenant"));
    if (seconds === 0) return next();
    c.header("Retry-After", String(seconds));
    throw new KeepfoldError("RATE_LIMITED", `over ${options.rateLimit} requests a minute; try again in ${seconds} s`);
  });

  for (const route of Object.values(ROUTES)) {
    app.on(route.method, route.path.replace(/\{(\w+)\}/g, ":$1"), async (c) => {
      const reply = await route.call(options.tenant(c.get("tenant")), {
        id: c.req.param("id") ?? "",
        ref: wholeNumber(c.req.param("ref") ?? ""),
        query: queryOf(c, route.query),
        body: route.body && (await readJson(c.req.raw, options.maxBody)),
        idempotencyKey: headerText(c.req.header("idempotency-key")),
      });
      return route.reply ? c.json(reply) : c.body(null, 204);
    });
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
