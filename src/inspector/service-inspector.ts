import type { Hono } from "hono";
import { KeepfoldError } from "../error.js";
import { authenticate } from "../http/auth.js";
import { rateLimiter } from "../http/rate-limit.js";
import type { Service } from "../service/index.js";
import { inspectorApp } from "./inspector-app.js";
import { serviceSource } from "./service-source.js";

export const INSPECTOR_PATH = "/inspector";

interface Options {
  /** The default tenant's, besides its keys. */
  readonly token: string | undefined;
  /** Requests a minute for each tenant. They are counted apart from the API's, so an open page never holds up an agent. */
  readonly rateLimit: number;
}

/** Serves the page, and beneath it the data of the tenant whose token a request bears. */
export function serviceInspector(service: Service, { token, rateLimit }: Options): Hono {
  const secondsToWait = rateLimiter(rateLimit);
  return inspectorApp(INSPECTOR_PATH, async (c) => {
    const tenant = await authenticate(c, service.database.db, token);
    c.set("tenant", tenant);
    if (secondsToWait(tenant) > 0) throw new KeepfoldError("RATE_LIMITED", `over ${rateLimit} requests a minute`);
    return serviceSource(service.database, tenant, service.tenant(tenant));
  });
}
