import { RULE, shareKept, type Verdict } from "../replay/advice.js";
import type { Replay } from "../replay/replay.js";
import type { Score } from "../replay/score.js";
import { budgetText, dollars, keptText } from "./replay-figures.js";
import { percent, plural } from "./terminal.js";

/** With fewer names than this, one loss moves the share by more than a point. */
const FEW_NAMES = 100;
const [KEPT, SLACK, SAVING] = [RULE.leastKept, RULE.slack, RULE.leastSaving].map(percent);

const REASONS: Record<Verdict, string> = {
  saves: `Of the budgets that refuse nothing, keep ${KEPT} of names and save over ${SAVING}, it is the largest within ${SLACK} of the cheapest.`,
  unjudged: `It is the largest that refuses nothing and saves over ${SAVING}.`,
  fits: `It saves little, but without a budget the history outgrows the window. Of the budgets that refuse nothing and keep ${KEPT} of names, it is the largest within ${SLACK} of the cheapest.`,
  "best-effort": `No budget kept ${KEPT} of names, but without one the history outgrows the window. Of those that refuse nothing, it keeps the most.`,
  "too-short": `Too short for compaction to pay: no budget saves over ${SAVING}. Leave the budget at what the model's window allows.`,
  "trade-off": `No budget both saves over ${SAVING} and keeps ${KEPT} of names. Of those that save and refuse nothing, it keeps the most. To forget less, leave the budget at what the model's window allows.`,
  "try-larger": "No budget to recommend: those that would help refuse requests. Try larger ones with --budget.",
  "try-smaller":
    "No budget to recommend: those given are too large to pay or to fit the window. Leave out --budget to try smaller ones.",
};

/** Which budget to choose and why, as paragraphs. */
export function adviceOf({ advice: { verdict, budget }, scores, unit }: Replay, hasLogs: boolean): string[] {
  const [none] = scores;
  const rivals = scores.filter((score) => score.budget === budget);
  const chosen = rivals.find(({ policy }) => policy === "keepfold");
  if (!budget || !chosen) return [REASONS[verdict]];

  const money = unit === "usd" ? ` (${dollars(chosen.cost)} against ${dollars(none.cost)})` : "";
  const names = chosen.namesNeeded > 0 ? ` and keeps ${keptText(chosen)} of ${plural(chosen.namesNeeded, "name")}` : "";
  const beats = (rival: Score) =>
    rival.refusals === 0 && rival.cost < chosen.cost && shareKept(rival) >= shareKept(chosen);
  const choose = verdict === "trade-off" ? "If cost comes first, choose" : "Choose";
  return [
    `${choose} --budget ${budgetText(budget)}${hasLogs ? ", plus the size of your system prompt and tools" : ""}.`,
    `It costs ${percent(chosen.cost / none.cost)} of no compaction${money}${names}. ${REASONS[verdict]}`,
    ...rivals.filter(beats).map(({ policy }) => `At this budget, ${policy} cost less and kept as many names.`),
    ...(chosen.namesNeeded < FEW_NAMES
      ? ["Too few names were used to tell what the agent would forget: lean larger."]
      : []),
  ];
}

export const LOGS_LACK =
  "What logs leave out: tools and most system prompts, which every policy pays for, and all before the agent's own last compaction.";

/** What the figures cannot show. */
export function limitsOf({ sessions }: Replay, hasLogs: boolean): string[] {
  const isEstimated = sessions.some(({ peak }) => peak.precision !== "exact");
  return [
    "How the agent would have acted. Replay follows the recording, so it misses re-read files and extra steps. A name kept is not a fact understood.",
    hasLogs && LOGS_LACK,
    "Cache expiry. Here it never lapses; real pauses make large contexts dearer.",
    "Output tokens, which are not priced.",
    isEstimated && "Exact sizes. Token counts are estimates that lean high, and so do the costs.",
  ].filter((limit) => limit !== false);
}
