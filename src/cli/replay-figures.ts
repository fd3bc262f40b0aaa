import { shareKept } from "../replay/advice.js";
import type { Score } from "../replay/score.js";
import { number } from "./terminal.js";

/** As `--budget` takes it, with nothing rounded away. */
export const budgetText = (budget: number): string => (budget % 1000 === 0 ? `${budget / 1000}k` : number(budget));

export const dollars = (amount: number): string => `$${amount.toFixed(amount < 0.1 ? 4 : 2)}`;

/** Rounded down, so that a loss never reads as 100% and a near miss never as a pass. */
export const keptText = (score: Score): string =>
  score.namesNeeded > 0 ? `${(Math.floor(1000 * shareKept(score) + 1e-9) / 10).toFixed(1)}%` : "-";
