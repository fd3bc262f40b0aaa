import { Gauge } from "../compactor/gauge.js";
import type { CompactOptions } from "../compactor/options.js";
import type { Count } from "../tokens/scale.js";
import { type Advice, advise } from "./advice.js";
import { defaultBudgets } from "./ladder.js";
import { type Rates, RELATIVE, type Tariff, tariffOf } from "./prices.js";
import { type Run, runSession } from "./run-session.js";
import { emptyScore, type Score } from "./score.js";
import { measureSession, type Recording, type Session } from "./session.js";

export interface ReplayOptions extends Pick<CompactOptions, "tokenizer"> {
  /** Default: from the sessions' sizes and the models' windows. */
  readonly budgets?: readonly number[] | undefined;
  /** In place of the models' listed prices. */
  readonly prices?: Partial<Rates>;
  readonly onProgress?: (stage: "counting" | "replaying", done: number, total: number) => void;
}

export interface SessionSummary {
  readonly name: string;
  readonly model: string | undefined;
  readonly requests: number;
  readonly peak: Count;
  /** Tokens of system and tools. */
  readonly preamble: number;
  readonly window: number | undefined;
  /** The first request, counted from 1, whose full history is over the window. */
  readonly overflowsAt: number | undefined;
  readonly rates: Rates | undefined;
}

export interface Replay {
  readonly sessions: readonly SessionSummary[];
  /** Costs are US dollars, or shares of the cost of no compaction where any session has no price. */
  readonly unit: "usd" | "relative";
  /** No compaction first, then each budget's policies, smallest budget first. */
  readonly scores: readonly [Score, ...Score[]];
  readonly advice: Advice;
  /** Each request's tokens in the largest session, at the advised budget or else the largest that was reached. */
  readonly timeline: {
    readonly session: string;
    readonly budget: number | undefined;
    readonly none: readonly number[];
    readonly keepfold: readonly number[];
  };
}

const BUDGETED = ["window", "masking", "keepfold"] as const;

/** Runs every request of the recordings through every policy. Each recording must hold a response. */
export async function replay(recordings: readonly Recording[], options: ReplayOptions = {}): Promise<Replay> {
  const { tokenizer, prices, onProgress } = options;
  const tariffs = recordings.map(({ model }) => tariffOf(model, prices));
  const isPriced = tariffs.every(Boolean);
  const gauge = new Gauge({ tokenizer });
  const sessions: Session[] = [];
  for (const recording of recordings) {
    onProgress?.("counting", sessions.length, recordings.length);
    sessions.push(await measureSession(recording, gauge));
  }

  const ladder = defaultBudgets(sessions);
  const budgets = [...new Set(options.budgets ?? ladder)].sort((a, b) => a - b);
  const plain = emptyScore("none");
  const others = budgets.flatMap((budget) => BUDGETED.map((policy) => emptyScore(policy, budget)));
  const total = sessions.reduce((sum, { responses }) => sum + responses.length, 0);
  let done = 0;
  const onRequest = () => onProgress?.("replaying", ++done, total);
  const runs: Run[] = [];
  for (const [at, session] of sessions.entries()) {
    const tariff = (isPriced && tariffs[at]) || RELATIVE;
    runs.push(await runSession(session, plain, others, { tariff, tokenizer, onRequest }));
  }

  if (!isPriced) for (const score of [...others, plain]) score.cost /= plain.cost;
  const tried = others.filter(({ policy }) => policy === "keepfold");
  const advice = advise(plain, tried, ladder);
  const shown = tried.findLast(({ budget, folds }) => (advice.budget ? budget === advice.budget : folds > 0));
  const largest = runs.reduce((a, b) => (b.session.peak.tokens > a.session.peak.tokens ? b : a));
  return {
    sessions: runs.map((each, at) => summarise(each, tariffs[at])),
    unit: isPriced ? "usd" : "relative",
    scores: [plain, ...others],
    advice,
    timeline: {
      session: largest.session.name,
      budget: shown?.budget,
      none: largest.full,
      keepfold: (shown && largest.sizes.get(shown)) ?? [],
    },
  };
}

function summarise({ session, full }: Run, tariff: Tariff | undefined): SessionSummary {
  const { name, model, peak, preamble, limit } = session;
  const overflowsAt = (limit && full.findIndex((tokens) => tokens > limit.window) + 1) || undefined;
  const window = limit?.window;
  return { name, model, requests: full.length, peak, preamble, window, overflowsAt, rates: tariff?.rates };
}
