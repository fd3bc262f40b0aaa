import type { Score } from "./score.js";

export const RULE = {
  /** The share of names that a budget has to keep. */
  leastKept: 0.99,
  /** A larger budget forgets less, so it wins while it costs at most this share more than the cheapest. */
  slack: 0.1,
  /** A smaller saving is not worth the loss of detail. */
  leastSaving: 0.1,
} as const;

export type Verdict =
  | "saves"
  /** No name was needed, so nothing speaks for a small budget. This is the largest that pays. */
  | "unjudged"
  /** The budget saves little, but the history outgrows the window without one. */
  | "fits"
  /** The history outgrows the window and every budget loses names. This one loses fewest. */
  | "best-effort"
  /** No budget saves enough, even at the price of names. */
  | "too-short"
  /** Every budget that pays loses names. This one loses fewest. */
  | "trade-off"
  /** The budgets that would pay or fit refuse requests. */
  | "try-larger"
  /** The budgets that were given are too large to pay or to fit the window. */
  | "try-smaller";

export interface Advice {
  readonly verdict: Verdict;
  /** Absent where no budget can be recommended. */
  readonly budget?: number | undefined;
}

export const shareKept = ({ namesKept, namesNeeded }: Score): number => (namesNeeded > 0 ? namesKept / namesNeeded : 1);

/** `tried` holds keepfold's scores, smallest budget first. `ladder` holds the budgets that are tried by default. */
export function advise(none: Score, tried: readonly Score[], ladder: readonly number[]): Advice {
  const pays = ({ cost }: Score) => cost < none.cost * (1 - RULE.leastSaving);
  const fitting = tried.filter(({ overflows }) => overflows === 0);
  const whole = fitting.filter(({ refusals }) => refusals === 0);
  const sound = whole.filter((score) => shareKept(score) >= RULE.leastKept);
  const cheapest = Math.min(...sound.map(({ cost }) => cost));
  const near = sound.filter(({ cost }) => cost <= cheapest * (1 + RULE.slack));
  const safest = (scores: readonly Score[]) => scores.toSorted((a, b) => shareKept(a) - shareKept(b)).at(-1);

  const largest = whole.findLast(pays);
  if (largest && tried.every(({ namesNeeded }) => namesNeeded === 0)) {
    return { verdict: "unjudged", budget: largest.budget };
  }
  const saver = near.findLast(pays);
  if (saver) return { verdict: "saves", budget: saver.budget };
  if (none.overflows > 0) {
    const chosen = near.at(-1) ?? safest(whole);
    if (chosen) return { verdict: near.length > 0 ? "fits" : "best-effort", budget: chosen.budget };
    return { verdict: fitting.length > 0 ? "try-larger" : "try-smaller" };
  }
  const lossy = safest(whole.filter(pays));
  if (lossy) return { verdict: "trade-off", budget: lossy.budget };
  if (tried.some(pays)) return { verdict: "try-larger" };
  const hasUntried = ladder.some((rung) => rung < (tried[0]?.budget ?? 0));
  return { verdict: hasUntried ? "try-smaller" : "too-short" };
}
