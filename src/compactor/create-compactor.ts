import { createSummarizer } from "../summary/summarizer.js";
import { Engine, type Result } from "./engine.js";
import { FoldStore } from "./fold-store.js";
import { type CompactorOptions, checkOptions, type RequestOptions } from "./options.js";
import { SummariesAhead } from "./summaries.js";
import { TranscriptCache } from "./transcript-cache.js";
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

/** Each fold rewrites the prompt cache, so folds are rare and deep. */
const AIM = 0.3;
const THRESHOLD = 0.9;
const DEFAULT_MEMORY = 256_000_000;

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
  const half = Math.ceil((checked.maxMemory ?? DEFAULT_MEMORY) / 2);
  const usage = new UsageLedger();
  const memory = { transcripts: new TranscriptCache(half), folds: new FoldStore(half), usage };
  const summaries = checked.summarizer
    ? new SummariesAhead(createSummarizer(checked.summarizer), checked.signal)
    : undefined;
  const engine = new Engine({ threshold: THRESHOLD, ...checked }, { aim: AIM, summaries, memory });
  return {
    prepare: async (body, overrides = {}) => engine.run(body, checkOptions("prepare", overrides)),
    observe: (response, request) => usage.observe(response, request),
    idle: async () => summaries?.idle(),
  };
}
