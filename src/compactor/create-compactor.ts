import type { Result } from "./engine.js";
import { loopEngine } from "./loop-engine.js";
import { type CompactorOptions, checkOptions, type RequestOptions } from "./options.js";
import { type Observation, UsageLedger } from "./usage.js";

export interface Compactor {
  /** Give it the full history before every model call. It folds when due, and otherwise holds the prefix still. */
  prepare<Request extends object>(body: Request, options?: RequestOptions): Promise<Result<Request>>;
  /**
   * Calibrates the count on the usage in a response or stream event. Where several conversations are in flight,
   * pass the `request` that `prepare` returned too; without it such a reading is not used.
   */
  observe(response: unknown, request?: object): Observation;
  /** Resolves once the summaries now being made in the background have ended. */
  idle(): Promise<void>;
}

/**
 * A compactor for an agent's loop. One serves any number of conversations.
 *
 * @example
 * const compactor = createCompactor({ model: "claude-sonnet-4-5" });
 * const { request } = await compactor.prepare(body);
 * compactor.observe(await client.messages.create(request));
 */
export function createCompactor(options: CompactorOptions = {}): Compactor {
  const checked = checkOptions("createCompactor", options);
  const usage = new UsageLedger();
  const { engine, summaries } = loopEngine(checked, {
    folds: (cache) => checked.store?.folds ?? cache,
    readings: (keys) => usage.readings(keys),
  });
  return {
    async prepare(body, overrides = {}) {
      const { result, sent } = await engine.run(body, checkOptions("prepare", overrides));
      usage.sent(result.request, sent);
      return result;
    },
    observe: (response, request) => usage.observe(response, request),
    idle: async () => summaries?.idle(),
  };
}
