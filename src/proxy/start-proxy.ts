import { randomBytes } from "node:crypto";
import { availableParallelism } from "node:os";
import type { Logger } from "pino";
import type { CompactorOptions } from "../compactor/options.js";
import { KeepfoldError } from "../error.js";
import { isLoopback, listen } from "../http/listen.js";
import type { Desk, Plan } from "../relay/plan.js";
import { Books, type Totals } from "./books.js";
import type { ClerkApi } from "./clerk-thread.js";
import { handle, INSPECTOR_PATH } from "./handle.js";
import { PlannerPool } from "./planner-pool.js";
import type { Settings } from "./settings.js";
import { Thread } from "./thread.js";
import { parseUpstream, Upstream } from "./upstream.js";

export interface ProxyOptions {
  /** A URL or a provider's name. */
  readonly upstream: string | URL;
  readonly host?: string | undefined;
  readonly port?: number | undefined;
  readonly db: string;
  /** Plain data only: they are copied to other threads. */
  readonly options?: CompactorOptions | undefined;
  readonly originals?: boolean | undefined;
  readonly retentionDays?: number | undefined;
  readonly maxBody?: number | undefined;
  readonly dryRun?: boolean | undefined;
  /** Needed beyond loopback. Default: a new one, for the inspector alone. */
  readonly token?: string | undefined;
  readonly allowHosts?: readonly string[] | undefined;
  /** Stored with each exchange. */
  readonly run?: string | undefined;
  readonly log: Logger;
}

export interface RunningProxy {
  readonly url: string;
  readonly upstream: URL;
  /** With the token in it, unless the caller gave that. */
  readonly inspectorUrl: string;
  totals(): Totals;
  /** Lets the requests in progress finish. */
  close(): Promise<void>;
}

export const DEFAULTS = { retentionDays: 7, maxBody: 256_000_000 };
const EXPIRE_EVERY_MS = 10 * 60 * 1000;
/** For the histories and folds that all threads together remember. */
const MEMORY = 128_000_000;

export async function startProxy(given: ProxyOptions): Promise<RunningProxy> {
  const { host = "127.0.0.1", port = 0, originals = true, dryRun = false, allowHosts = [], run, log } = given;
  const { retentionDays = DEFAULTS.retentionDays, maxBody = DEFAULTS.maxBody } = given;
  const upstream = new Upstream(parseUpstream(String(given.upstream)));
  if (!given.token && !isLoopback(host)) {
    throw new KeepfoldError("INVALID_OPTION", `set KEEPFOLD_TOKEN to listen on ${host}`);
  }
  const token = given.token ?? randomBytes(24).toString("base64url");
  // A dry run's folds are in memory, which threads do not share.
  const threads = dryRun ? 1 : Math.min(4, Math.max(2, availableParallelism() - 1));
  const options = {
    ...given.options,
    maxMemory: (given.options?.maxMemory ?? MEMORY) / threads,
    ...(dryRun && { summarizer: undefined }),
  };
  const settings: Settings = {
    options,
    db: dryRun ? undefined : given.db,
    originals,
    retentionDays,
    maxBody,
    token,
    run,
  };

  const pool = new PlannerPool(settings, threads);
  const clerk = dryRun ? undefined : new Thread<ClerkApi>(new URL("./clerk-thread.js", import.meta.url), settings);
  const books = new Books(log, clerk);
  const deskFor = (affinity: number): Desk => ({
    async plan(incoming, correction) {
      await books.learning;
      const plan = await pool.plan(affinity, incoming, correction);
      return dryRun ? unused(plan) : plan;
    },
    file: books.file,
    log: books.log,
  });
  const release = async () => {
    await books.idle();
    await Promise.all([pool.close(), clerk?.close(), upstream.close()]);
  };

  try {
    await Promise.all([pool.start(), clerk?.api()]);
    const access = { host, token, allowHosts };
    const server = await listen(handle({ upstream, maxBody, deskFor, access, clerk, log }), { host, port });
    const expire = () => books.ask((api) => api.expire());
    expire();
    const expiring = setInterval(expire, EXPIRE_EVERY_MS).unref();
    return {
      url: server.url,
      upstream: upstream.url,
      inspectorUrl: `${server.url}${INSPECTOR_PATH}${given.token ? "" : `#token=${token}`}`,
      totals: () => ({ ...books.totals }),
      async close() {
        clearInterval(expiring);
        await server.close();
        await release();
      },
    };
  } catch (error) {
    await release();
    throw error;
  }
}

const unused = ({ ticket, notices }: Plan): Plan => ({ ticket, notices });
