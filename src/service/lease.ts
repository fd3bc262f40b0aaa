import type { Db } from "../store/database.js";
import type { RunRow } from "../store/schema.js";
import type { Command } from "./command.js";
import type { Env } from "./env.js";
import { type StoredRun, updateRun } from "./runs.js";
import { requestIdOf } from "./scope.js";

/** One worker's hold on one attempt at a run. Every write through it is refused once the run has moved on. */
export class Lease {
  readonly #lost = new AbortController();
  readonly #heartbeat: NodeJS.Timeout;

  /** Undefined where the run is not waiting for a worker, as on a repeated message, or is not the command's. */
  static async claim(env: Env, { runId, compactor, input }: Command): Promise<Lease | undefined> {
    const now = Date.now();
    const run = await env.database.db
      .updateTable("runs")
      .set((eb) => ({
        status: "running",
        attempts: eb("attempts", "+", 1),
        due_at: now + env.settings.leaseMs,
        updated_at: now,
      }))
      .where("id", "=", runId)
      .where("status", "=", "queued")
      .where("compactor", "=", compactor)
      .where("request_id", "=", requestIdOf(input, input.memoryVersion))
      .returningAll()
      .executeTakeFirst();
    return run && new Lease(env, run);
  }

  private constructor(
    env: Env,
    readonly run: StoredRun,
  ) {
    const { leaseMs } = env.settings;
    const renew = () =>
      this.update(env.database.db, { due_at: Date.now() + leaseMs }).catch(env.background.report("run"));
    this.#heartbeat = setInterval(renew, leaseMs / 3);
  }

  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  /** The run as changed, or undefined where the lease no longer holds. */
  async update(db: Db, change: Partial<RunRow>): Promise<StoredRun | undefined> {
    const now = Date.now();
    const run = await updateRun(db, this.run)
      .where("due_at", ">", now)
      .set({ ...change, updated_at: now })
      .executeTakeFirst();
    if (!run) this.#lost.abort();
    return run;
  }

  release(): void {
    clearInterval(this.#heartbeat);
  }
}
