import type { Logger } from "pino";
import { KeepfoldError } from "../error.js";
import type { Database } from "../store/database.js";
import { authenticate } from "./auth.js";
import { type App, baseApp } from "./base-app.js";
import { DEFAULT_TENANT } from "./keys.js";
import type { Metrics } from "./metrics.js";

export interface WorkerAppOptions {
  readonly database: Database;
  readonly log: Logger;
  readonly metrics: Metrics;
  /** The default tenant's token, besides its keys. */
  readonly token?: string | undefined;
}

/** Totals would tell one tenant how busy the others are. A key of `metrics` lets a scraper in without anyone's data. */
const OPERATORS = [DEFAULT_TENANT, "metrics"];

/** `/healthz` and `/metrics`: all that a worker serves. */
export function workerApp({ database, log, metrics, token }: WorkerAppOptions): App {
  return baseApp({ database, log, metrics }).get("/metrics", async (c) => {
    if (!OPERATORS.includes(await authenticate(c, database.db, token))) {
      throw new KeepfoldError("UNAUTHORIZED", `metrics need a token of the tenant ${OPERATORS.join(" or ")}`);
    }
    return c.body(await metrics.registry.metrics(), 200, { "Content-Type": metrics.registry.contentType });
  });
}
