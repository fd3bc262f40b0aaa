import { Hono } from "hono";
import { sql } from "kysely";
import type { Logger } from "pino";
import { KeepfoldError } from "../error.js";
import type { Database } from "../store/database.js";
import { answerError, unavailable } from "./errors.js";
import type { Metrics } from "./metrics.js";
import { observe } from "./observe.js";

export type App = Hono<{ Variables: { tenant: string } }>;

/** What every server has: one shape of error, a record of each request, and `/healthz`. */
export function baseApp({ log, metrics, database }: { log: Logger; metrics?: Metrics; database?: Database }): App {
  const app: App = new Hono();
  return app
    .onError(answerError)
    .notFound((c) => answerError(new KeepfoldError("NOT_FOUND", `no route takes ${c.req.method} at this path`), c))
    .use(observe(log, metrics))
    .get("/healthz", async (c) => {
      if (database) await sql`select 1`.execute(database.db).catch(unavailable);
      return c.json({ status: "ok" });
    });
}
