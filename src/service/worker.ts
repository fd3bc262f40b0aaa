import { setTimeout } from "node:timers/promises";
import type { Env } from "./env.js";
import { execute } from "./execute.js";
import { sweepRuns, sweepSessions } from "./sweep.js";

export interface Worker {
  /** Takes no more runs, and resolves when those in progress have ended. */
  stop(): Promise<void>;
}

const HOUR_MS = 3_600_000;

export async function startWorker(env: Env, concurrency: number): Promise<Worker> {
  const { leaseMs, retryMs, retentionDays } = env.settings;
  const { report } = env.background;
  const consumer = await env.queue.consume((body) => execute(env, body).catch(report("run")), { concurrency });
  const stopping = new AbortController();
  const { signal } = stopping;
  const repeat = async (work: () => Promise<void>, everyMs: number) => {
    while (!signal.aborted) {
      await work().catch(report("sweep"));
      await setTimeout(everyMs, undefined, { signal }).catch(() => undefined);
    }
  };
  const sweeps = [repeat(() => sweepRuns(env), Math.min(1000, leaseMs / 3, retryMs))];
  if (Number.isFinite(retentionDays))
    sweeps.push(repeat(() => sweepSessions(env, signal), Math.min(HOUR_MS, retentionDays * HOUR_MS)));
  return {
    async stop() {
      stopping.abort();
      await Promise.all([consumer.stop(), ...sweeps]);
    },
  };
}
