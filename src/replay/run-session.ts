import type { CompactOptions } from "../compactor/options.js";
import { masking, none, slidingWindow } from "./baselines.js";
import { folding } from "./folding.js";
import { neededNames } from "./needed-names.js";
import type { Policy, PolicyName } from "./policy.js";
import type { Tariff } from "./prices.js";
import { type Score, Scorer } from "./score.js";
import type { Session } from "./session.js";

export interface Run {
  readonly session: Session;
  /** The tokens of each request, with no compaction and under each other policy. */
  readonly full: readonly number[];
  readonly sizes: ReadonlyMap<Score, readonly number[]>;
}

interface Settings extends Pick<CompactOptions, "tokenizer"> {
  readonly tariff: Tariff;
  onRequest(): void;
}

/** Adds a session to the scores. The policies advance together, since the compactor reads a growing history fastest. */
export async function runSession(
  session: Session,
  plain: Score,
  others: readonly Score[],
  { tariff, tokenizer, onRequest }: Settings,
): Promise<Run> {
  const policies: Record<PolicyName, (budget: number) => Policy> = {
    none: () => none(session),
    window: (budget) => slidingWindow(session, budget),
    masking: (budget) => masking(session, budget),
    keepfold: folding(session, tokenizer),
  };
  const laneOf = (score: Score) => {
    const budget = score.budget ?? Number.POSITIVE_INFINITY;
    return { score, budget, policy: policies[score.policy](budget), scorer: new Scorer(score, session, tariff) };
  };
  const [first, rest] = [laneOf(plain), others.map(laneOf)];
  const needed = neededNames(session);

  for (const [index, end] of session.responses.entries()) {
    first.scorer.add(await first.policy(end), []);
    const full = first.scorer.sizes[index] ?? 0;
    // Within the budget every policy keeps everything, and counting that would hide their differences.
    for (const { budget, policy, scorer } of rest)
      scorer.add(await policy(end), (full > budget && needed[index]) || []);
    onRequest();
  }
  return { session, full: first.scorer.sizes, sizes: new Map(rest.map(({ score, scorer }) => [score, scorer.sizes])) };
}
