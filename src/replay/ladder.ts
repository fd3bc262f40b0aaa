import type { Session } from "./session.js";

const RUNGS = [16_000, 32_000, 64_000, 128_000, 256_000, 512_000];
const LEAST_ROOM = 8000;

/** The budgets worth trying: each is reached by some session, fits every window and leaves room for history. */
export function defaultBudgets(sessions: readonly Session[]): number[] {
  const peak = Math.max(...sessions.map((session) => session.peak.tokens));
  const floor = LEAST_ROOM + Math.max(...sessions.map(({ preamble }) => preamble));
  const ceiling = Math.min(...sessions.map(({ limit }) => limit?.budget ?? Number.POSITIVE_INFINITY));
  const rungs = RUNGS.filter((rung) => rung >= floor && rung < ceiling);
  // The ceiling is what keepfold uses when it is given no budget.
  return [...rungs, ceiling].filter((budget) => budget > 0 && budget < peak);
}
