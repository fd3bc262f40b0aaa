import { z } from "zod";
import { type CarrierRef, carrierRef, type SwarmApi } from "../handoff/swarm/api.js";
import { swarmApi } from "../handoff/swarm/swarm-api.js";
import { openQueue } from "../queue/open-queue.js";
import { type Database, openDatabase } from "../store/database.js";
import { loadTokenizer } from "../tokens/tokenizer.js";
import { name, parse } from "../validate.js";
import type { Api } from "./api.js";
import { Appender } from "./append.js";
import { Background } from "./background.js";
import type { MemoryCompactor } from "./compactor.js";
import { engineCompactor } from "./engine-compactor.js";
import type { Env } from "./env.js";
import type { ServiceEvent, ServiceOptions } from "./options.js";
import { remoteCompactor } from "./remote-compactor.js";
import { tenantApi } from "./tenant-api.js";
import { startWorker, type Worker } from "./worker.js";

export interface Service {
  /** The API as one tenant's owner sees it. */
  tenant(name?: string): Api;
  /** The API as one carrier of a swarm's worker sees it: with the rights of a worker's key. */
  carrier(ref: CarrierRef, tenant?: string): SwarmApi;
  /** Starts folding in this process. Without a worker somewhere, runs stay queued. */
  startWorker(options?: { concurrency?: number | undefined }): Promise<Worker>;
  /** Resolves when the triggers and indexing that calls have set off are done. It does not wait for runs. */
  idle(): Promise<void>;
  readonly database: Database;
  /** Lets runs in progress end, then closes the queue and the database. */
  close(): Promise<void>;
}

const ms = z
  .int()
  .min(1)
  .max(2 ** 31 - 1);
const func = z.custom<never>((value) => typeof value === "function", "must be a function");
const remote = z.strictObject({ url: z.url({ protocol: /^https?$/ }), token: z.string().optional() });

const schema = z.strictObject({
  db: z.string(),
  queue: z.unknown().optional(),
  compactors: z.record(name, z.union([func, remote], "must be a function or hold an http(s) url")).optional(),
  summarizer: z.unknown().optional(),
  onEvent: func.optional(),
  minTurns: z.int().min(1).default(20),
  minTokens: z.int().min(1).default(2000),
  capTokens: z.int().min(100).default(1200),
  compactor: name.default("default"),
  leaseMs: ms.default(30_000),
  retryMs: ms.default(2000),
  timeoutMs: ms.default(300_000),
  canRecall: z.boolean().default(false),
  retentionDays: z.number().positive().default(Number.POSITIVE_INFINITY),
});

function logErrors(event: ServiceEvent): void {
  if (event.name === "error") console.error(`keepfold: error during ${event.during}: ${event.message}`);
}

/**
 * The durable service, in process.
 *
 * @example
 * const service = await createService({ db: "keepfold.db" });
 * await service.startWorker();
 * await service.tenant().openSession("chat-1", { agent: "support", subject: "ticket:7", user: "u1" });
 */
export async function createService(options: ServiceOptions): Promise<Service> {
  const settings = parse("options", schema, options, "INVALID_OPTION");
  const registry = new Map<string, MemoryCompactor>([["default", engineCompactor(options)]]);
  for (const [key, entry] of Object.entries(options.compactors ?? {})) {
    registry.set(key, typeof entry === "function" ? entry : remoteCompactor(entry));
  }
  const emit = (event: ServiceEvent) => {
    try {
      (options.onEvent ?? logErrors)(event);
    } catch {
      // An observer's fault must not fail a turn that is already durable.
    }
  };
  const background = new Background(emit);
  const count = await loadTokenizer("o200k");
  const database = await openDatabase(options.db);
  const queue =
    typeof options.queue === "object"
      ? options.queue
      : await openQueue(database, options.queue, background.report("queue")).catch(async (error) => {
          await database.close();
          throw error;
        });

  const env: Env = { database, queue, settings, registry, count, background, emit };
  const appender = new Appender(env);
  const workers: Worker[] = [];
  let closing: Promise<void> | undefined;
  async function close() {
    await Promise.all(workers.map((worker) => worker.stop()));
    await background.idle();
    await queue.close().finally(() => database.close());
  }
  return {
    database,
    tenant: (tenant = "default") => ({
      ...tenantApi(env, appender, parse("tenant", name, tenant)),
      ...swarmApi(database, { tenant }),
    }),
    carrier: (ref, tenant = "default") =>
      swarmApi(database, { tenant: parse("tenant", name, tenant), as: parse("carrier", carrierRef, ref) }),
    async startWorker({ concurrency = 4 } = {}) {
      const worker = await startWorker(env, parse("concurrency", z.int().min(1), concurrency, "INVALID_OPTION"));
      workers.push(worker);
      return worker;
    },
    idle: () => background.idle(),
    close() {
      closing ??= close();
      return closing;
    },
  };
}
