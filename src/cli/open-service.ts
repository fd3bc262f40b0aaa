import { collectDefaultMetrics } from "prom-client";
import { logEvent } from "../http/log.js";
import { createMetrics } from "../http/metrics.js";
import { createService } from "../service/index.js";
import { type Starting, tokenFrom } from "./run-server.js";
import type { ServiceFlags } from "./server-flags.js";
import { summarizerOf } from "./summarizer-flags.js";

/** The service that the flags describe, with its events going to the log and the metrics, and what an app needs of it. */
export async function openService(flags: ServiceFlags, { log, onStop }: Starting) {
  const { db, leaseMs, retryMs, retentionDays, compactorUrl: url } = flags;
  const compactor = flags.compactor || "default";
  const metrics = createMetrics();
  collectDefaultMetrics({ register: metrics.registry });
  const service = await createService({
    ...{ db, compactor, leaseMs, retryMs, retentionDays },
    canRecall: flags.canRecall,
    queue: flags.queue || undefined,
    minTurns: flags.foldMinTurns,
    minTokens: flags.foldMinTokens,
    capTokens: flags.memoryCapTokens,
    timeoutMs: flags.foldTimeoutMs,
    compactors: url ? { [compactor]: { url, token: tokenFrom("KEEPFOLD_JUDGE_TOKEN") } } : undefined,
    summarizer: summarizerOf(flags),
    onEvent(event) {
      metrics.onEvent(event);
      logEvent(log, event);
    },
  });
  onStop(() => service.close());
  return { service, appOptions: { log, metrics, database: service.database, token: tokenFrom("KEEPFOLD_TOKEN") } };
}
