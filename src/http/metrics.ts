import { Counter, Histogram, Registry } from "prom-client";
import type { ServiceEvent } from "../service/options.js";

export interface Answered {
  readonly method: string;
  /** The route's pattern, never the path. */
  readonly route: string;
  readonly status: number;
  readonly ms: number;
}

export type Metrics = ReturnType<typeof createMetrics>;

/** No label names a tenant or a session: the series stay few, and tell nothing about anyone. */
export function createMetrics() {
  const registry = new Registry();
  const named = (name: string, help: string, labelNames: string[]) => ({
    ...{ name: `keepfold_${name}`, help, labelNames },
    registers: [registry],
  });
  const counter = (name: string, help: string, ...labels: string[]) => new Counter(named(name, help, labels));
  const requests = counter("http_requests_total", "Requests answered.", "method", "route", "status");
  const turns = counter("turns_total", "Turns appended.");
  const tokens = counter("turn_tokens_total", "Tokens in the turns appended.");
  const queued = counter("runs_queued_total", "Commands sent to the queue.", "resent");
  const ended = counter("runs_total", "Attempts at a run, by how they ended.", "status");
  const erased = counter("sessions_erased_total", "Sessions erased.", "by");
  const errors = counter("background_errors_total", "Failures of background work.", "during");
  const requestSeconds = new Histogram({
    ...named("http_request_seconds", "Time to answer a request.", ["method", "route"]),
    buckets: [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5],
  });
  const runSeconds = new Histogram({
    ...named("run_seconds", "Time that an attempt at a run took.", []),
    buckets: [0.01, 0.05, 0.25, 1, 5, 15, 60, 300],
  });

  return {
    registry,
    onRequest({ method, route, status, ms }: Answered): void {
      requests.inc({ method, route, status });
      requestSeconds.observe({ method, route }, ms / 1000);
    },
    onEvent(event: ServiceEvent): void {
      switch (event.name) {
        case "turn.appended":
          turns.inc();
          tokens.inc(event.tokens);
          break;
        case "run.queued":
          queued.inc({ resent: String(event.resent) });
          break;
        case "run.ended":
          ended.inc({ status: event.status });
          runSeconds.observe(event.ms / 1000);
          break;
        case "session.erased":
          erased.inc({ by: event.byRetention ? "retention" : "request" });
          break;
        case "error":
          errors.inc({ during: event.during });
      }
    },
  };
}
