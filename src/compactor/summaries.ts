import { LRUCache } from "lru-cache";
import { type ModelSummary, SUMMARY_SHARE, summaryIn } from "../digest/model-summary.js";
import type { Fold } from "../fold/fold.js";
import type { Folded } from "../fold/folded.js";
import type { Job } from "../fold/job.js";
import type { SummaryReport } from "../fold/report.js";
import { wantedFrames } from "../plan/protection.js";
import type { Summarizer } from "../summary/summarizer.js";
import { framesOf, startOf } from "../transcript/frames.js";
import { pairCalls } from "../transcript/pairing.js";

export interface Offer {
  readonly summary?: ModelSummary;
  readonly report: SummaryReport;
}

/** Where a fold gets a model's summary from. */
export interface Summaries {
  /** `preview` is the fold as it would be without a summary. */
  offer(job: Job, scope: string, previous: Fold | undefined, preview: () => Folded): Offer | Promise<Offer>;
  /** Told of each request as it leaves, with its size. */
  anticipate?(job: Job, scope: string, fold: Fold | undefined, tokens: number): void;
}

const MOST_TOKENS = 4000;
const LEAST_TOKENS = 100;

interface Range {
  readonly earlier: ModelSummary | undefined;
  readonly through: number;
  readonly stressed?: ReadonlySet<number>;
}

async function summarize(summarizer: Summarizer, job: Job, range: Range, signal?: AbortSignal): Promise<Offer> {
  const { earlier, through, stressed } = range;
  const { noteShareOf } = await import("../fold/draft.js");
  const room = (job.trigger - job.fixed.system - job.fixed.tools) * job.aim;
  const maxTokens = Math.floor(Math.min(MOST_TOKENS, noteShareOf(room) * SUMMARY_SHARE));
  const from = earlier?.through ?? 0;
  if (maxTokens < LEAST_TOKENS) return skipped("the budget leaves no room for a summary");
  if (through <= from) return skipped("nothing new was folded");
  const { messages } = job.transcript;
  const task = {
    messages,
    from,
    to: through,
    previous: earlier?.text,
    maxTokens,
    count: job.scale.text,
    roleOf: job.protection.roleOf,
    signal,
  };
  const result = await summarizer.summarize(stressed ? { ...task, stressed } : task);
  const { calls, inputTokens, outputTokens } = result;
  const spent = { calls, inputTokens, outputTokens };
  if (!result.ok) return { report: { status: "failed", reason: result.reason, detail: result.detail, ...spent } };
  return {
    summary: { text: result.text, through },
    report: { status: "used", unknownNames: result.unknownNames, ...spent },
  };
}

const skipped = (detail: string): Offer => ({ report: { status: "skipped", detail } });

/** For `compact`: the fold waits for its summary. */
export const summariesOnDemand = (summarizer: Summarizer, signal: AbortSignal | undefined): Summaries => ({
  offer(job, _scope, previous, preview) {
    const { covers, remarks } = preview().fold;
    const stressed = new Set(remarks.map(({ message }) => message));
    return summarize(
      summarizer,
      job,
      { earlier: summaryIn(previous?.digest), through: covers.count, stressed },
      signal,
    );
  },
});

/** A summary starts when the history has used this share of its room, and should be done when the fold is due. */
const AHEAD = 0.7;
const MOST_AT_ONCE = 8;

interface Attempt {
  readonly through: number;
  offer?: Offer;
}

/** For `prepare`: summaries are made ahead of need and filed under the prefix they cover. No turn waits for one. */
export class SummariesAhead implements Summaries {
  readonly #attempts = new LRUCache<string, Attempt>({ max: 1000 });
  readonly #running = new Set<Promise<void>>();

  constructor(
    private readonly summarizer: Summarizer,
    private readonly signal: AbortSignal | undefined,
  ) {}

  offer(job: Job, scope: string, previous: Fold | undefined): Offer {
    const attempts = this.#attemptsOn(job, scope, summaryIn(previous?.digest)?.through ?? 0);
    const [newest] = attempts;
    const done = attempts.find(({ offer }) => offer?.summary)?.offer ?? newest?.offer;
    return (
      done ??
      skipped(newest ? "it was not ready, and is kept for the next fold" : "the fold fell due before one was started")
    );
  }

  anticipate(job: Job, scope: string, fold: Fold | undefined, tokens: number): void {
    const { transcript, fixed, trigger } = job;
    const preamble = fixed.system + fixed.tools;
    if (tokens - preamble < (trigger - preamble) * AHEAD || this.#running.size >= MOST_AT_ONCE) return;
    const covered = fold?.covers.count ?? 0;
    // One attempt for each fold, whatever becomes of it.
    if (this.#attemptsOn(job, scope, covered).length > 0) return;
    const { messages, format } = transcript;
    const frames = framesOf(messages, pairCalls(messages, format.rules.responseSpansMessages === true));
    const newest = frames.at(-1);
    const through = newest ? startOf(newest) : 0;
    if (through <= covered) return;

    const earlier = this.offer(job, scope, fold).summary ?? summaryIn(fold?.digest);
    const attempt: Attempt = { through };
    this.#attempts.set(scope + messages[through - 1]?.hash, attempt);
    // Which protected frames will fit is not known yet, so the model reads them all in full.
    const stressed = new Set(wantedFrames(frames, job.protection).flatMap(({ frame }) => frame.members));
    // After this turn of the event loop, so that the request is on its way first.
    const running = new Promise((resolve) => setImmediate(resolve)).then(async () => {
      attempt.offer = await summarize(this.summarizer, job, { earlier, through, stressed }, this.signal);
      this.#running.delete(running);
    });
    this.#running.add(running);
  }

  async idle(): Promise<void> {
    await Promise.all(this.#running);
  }

  /** Attempts on this very history that reach past `after`, newest first. */
  #attemptsOn({ transcript: { messages } }: Job, scope: string, after: number): Attempt[] {
    return messages
      .slice(after, -1)
      .reverse()
      .flatMap(({ hash }) => this.#attempts.get(scope + hash) ?? []);
  }
}
