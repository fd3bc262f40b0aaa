import { EventEmitter } from "node:events";
import { Logger, makeWorkerUtils, runTaskList, type WorkerEvents } from "graphile-worker";
import pg from "pg";
import { Consumers, pause, RETRY_MS } from "./consumers.js";
import type { Queue } from "./queue.js";

const TASK = "keepfold";
const SHARED = {
  // Apart from any graphile-worker that the application runs itself, whose failed jobs are not ours to delete.
  schema: "keepfold_queue",
  logger: new Logger(() => () => undefined),
};
const ignore = () => undefined;

/** graphile-worker on the service's own database. A job gets one attempt: retries belong to the run. */
export async function graphileQueue(url: string, onError: (error: unknown) => void): Promise<Queue> {
  const pgPool = new pg.Pool({ connectionString: url, connectionTimeoutMillis: 10_000 });
  pgPool.on("error", ignore).on("connect", (client) => client.on("error", ignore));
  const utils = await makeWorkerUtils({ ...SHARED, pgPool }).catch(async (error: unknown) => {
    await pgPool.end();
    throw error;
  });
  const consumers = new Consumers();
  let closed: Promise<void> | undefined;

  // graphile-worker unlocks a dead worker's job after four hours. With no attempt left, it would then stay for ever.
  const dropAbandoned = () => utils.cleanup({ tasks: ["DELETE_PERMAFAILED_JOBS"] }).catch(onError);

  /** Runs one pool of workers until the signal fires, or until a moment after the database has failed it. */
  async function work(task: (payload: unknown) => Promise<void>, concurrency: number, signal: AbortSignal) {
    const events: WorkerEvents = new EventEmitter();
    const workers: Promise<void>[] = [];
    events.on("worker:create", ({ worker }) => workers.push(worker.promise));
    events.on("resetLocked:success", () => signal.aborted || dropAbandoned());
    // A pool rides out a lost connection, unless that strikes its very first query or the deletion of a job.
    let started = false;
    for (const event of ["worker:getJob:empty", "job:start"] as const) events.once(event, () => (started = true));
    const failed = new Promise<unknown>((resolve) => {
      events.on("pool:fatalError", ({ error }) => resolve(error));
      events.on("worker:getJob:error", ({ error }) => (started ? onError(error) : resolve(error)));
    }).then(onError);

    // Without batching, a failure to delete a finished job is an unhandled rejection, which ends the process.
    const preset = { worker: { completeJobBatchDelay: 0, failJobBatchDelay: 0 } };
    const options = { ...SHARED, concurrency, events, preset, noHandleSignals: true };
    const pool = runTaskList(options, { [TASK]: task }, pgPool);
    await new Promise<void>((resolve) => {
      const end = () => {
        signal.removeEventListener("abort", end);
        resolve();
      };
      signal.addEventListener("abort", end);
      Promise.race([failed, pool.promise.catch(ignore)])
        .then(() => pause(RETRY_MS, signal))
        .then(end);
    });

    const shutDown = Promise.resolve(pool.gracefulShutdown()).catch(ignore);
    await Promise.allSettled(workers);
    // After a failed batch the pool may never report that it has shut down.
    await Promise.race([shutDown, failed]);
  }

  return {
    async send(body) {
      await utils.addJob(TASK, { body }, { maxAttempts: 1 });
    },
    async consume(handle, { concurrency }) {
      const task = async (payload: unknown) => {
        try {
          await handle((payload as { body: unknown }).body);
        } catch (error) {
          onError(error);
        }
      };
      await dropAbandoned();
      return consumers.start(async (signal) => {
        while (!signal.aborted) await work(task, concurrency, signal);
      });
    },
    close() {
      closed ??= consumers.stop().then(async () => {
        await utils.release();
        await pgPool.end();
      });
      return closed;
    },
  };
}
