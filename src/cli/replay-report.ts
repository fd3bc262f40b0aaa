import { basename } from "node:path";
import type { Comparison } from "../inspector/data.js";
import { RELATIVE } from "../replay/prices.js";
import type { Replay, SessionSummary } from "../replay/replay.js";
import { clip } from "../transcript/cut-text.js";
import { areaChart } from "./replay-chart.js";
import { budgetText, dollars, keptText } from "./replay-figures.js";
import { bar, number, percent, plural, printable, table, tokens } from "./terminal.js";

const WIDTH = 80;
const RATE = { minimumFractionDigits: 2, maximumFractionDigits: 4 };

/** The advice comes last, where it is still on the screen when the command ends. */
export function describeReplay(found: Replay, advice: readonly string[], limits: readonly string[]): string[] {
  const sections = [
    heading(found).flatMap((text) => wrap(text)),
    sizeChart(found),
    costChart(found),
    scoreTable(found),
    remarks(found).flatMap((text) => wrap(text)),
    ["What this cannot show", ...limits.flatMap((limit) => wrap(limit, "  - "))],
    advice.flatMap((text) => wrap(text)),
  ];
  return sections.flatMap((lines) => (lines.length > 0 ? ["", ...lines] : [])).slice(1);
}

/** The same for the inspector. */
export function comparisonOf(found: Replay, advice: readonly string[], limits: readonly string[]): Comparison {
  const [upper = [], lower = [], ...rows] = scoreRows(found);
  const chosen = advisedRow(found);
  return {
    advice,
    columns: lower.map((word, at) => `${upper[at]} ${word}`.trim()),
    rows: rows.map((cells, at) => ({ cells, isAdvised: at === chosen })),
    remarks: [...heading(found), ...remarks(found)],
    limits,
  };
}

function wrap(text: string, bullet = ""): string[] {
  const line = new RegExp(`\\S.{0,${WIDTH - bullet.length - 1}}(?= |$)|\\S+`, "g");
  const lines = printable(text).match(line) ?? [];
  return lines.map((words, at) => (at === 0 ? bullet : " ".repeat(bullet.length)) + words);
}

const shortName = (file: string) => clip(printable(basename(file)), 50);

function heading({ sessions, unit }: Replay): string[] {
  const requests = sessions.reduce((sum, session) => sum + session.requests, 0);
  const { peak } = sessions.reduce((a, b) => (b.peak.tokens > a.peak.tokens ? b : a));
  const size = `${plural(sessions.length, "session")}, ${plural(requests, "request")} of up to ${tokens(peak)}`;
  if (unit === "usd") return [size, ...new Set(sessions.map(priceLine))];
  const unpriced = new Set(sessions.flatMap(({ model, rates }) => (rates ? [] : (model ?? "an unnamed model"))));
  const { cacheRead, cacheWrite } = RELATIVE.rates;
  return [
    size,
    `No price is known for ${[...unpriced].join(", ")}, so cost is relative to no compaction, with cache reads at ${cacheRead} and writes at ${cacheWrite} of the input price. For money, give --model or --input-price.`,
  ];
}

function priceLine({ model = "Prices", rates = RELATIVE.rates }: SessionSummary): string {
  const [read, write] = [rates.cacheRead, rates.cacheWrite].map((rate) => `$${rate.toLocaleString("en-US", RATE)}`);
  return `${model}: cache read ${read}, write ${write} per million tokens`;
}

function sizeChart({ timeline: { session, budget, none, keepfold } }: Replay): string[] {
  if (!budget) return [];
  const legend = `        ░ none   █ keepfold at ${budgetText(budget)}`;
  return [`Context size in ${shortName(session)}`, ...areaChart(none, keepfold), legend];
}

function costChart({ scores, unit, timeline: { budget } }: Replay): string[] {
  if (!budget) return [];
  const shown = scores.filter((score) => (score.budget ?? budget) === budget);
  const most = Math.max(...shown.map(({ cost }) => cost));
  const rows = shown.map(({ policy, cost, refusals }) => [
    policy,
    bar(cost / most, 40),
    `${unit === "usd" ? dollars(cost) : percent(cost)}${refusals > 0 ? `, ${number(refusals)} refused` : ""}`,
  ]);
  return [`Input cost at a budget of ${budgetText(budget)}`, ...table(rows)];
}

/** Two rows of headings, then one for each score. */
function scoreRows({ scores, unit }: Replay): string[][] {
  const money = (cell: string) => (unit === "usd" ? [cell] : []);
  return [
    ["", "", "names", "peak", "", "cache", "", ...money("input"), "cost vs"],
    ["budget", "policy", "kept", "tokens", "folds", "breaks", "refused", ...money("cost"), "none"],
    ...scores.map((score, at) => [
      score.budget && score.budget !== scores[at - 1]?.budget ? budgetText(score.budget) : "",
      score.policy,
      keptText(score),
      ...[score.peakTokens, score.folds, score.cacheBreaks, score.refusals].map(number),
      ...money(dollars(score.cost)),
      percent(score.cost / scores[0].cost),
    ]),
  ];
}

const advisedRow = ({ scores, advice }: Replay) =>
  scores.findIndex(({ policy, budget }) => policy === "keepfold" && budget === advice.budget);

function scoreTable(found: Replay): string[] {
  const rows = scoreRows(found);
  // `table` aligns by a cell's first character, which would set headings and money apart from their columns.
  const widthOf = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const aligned = rows.map((row) => row.map((cell, column) => (column === 1 ? cell : cell.padStart(widthOf(column)))));
  const chosen = advisedRow(found);
  return table(aligned).map((line, at) => (chosen > 0 && at === chosen + 2 ? `${line} ◀` : line));
}

function remarks({ sessions, scores }: Replay): string[] {
  const [none] = scores;
  const over = sessions.filter(({ overflowsAt }) => overflowsAt);
  const [first] = over;
  const more = over.length > 1 ? `, and in ${plural(over.length - 1, "more session")}` : "";
  const refused = scores.findLast(({ policy, refusals }) => policy === "keepfold" && refusals > 0);
  return [
    scores.some(({ namesNeeded }) => namesNeeded > 0) &&
      "Names kept: of the file names and identifiers that the agent had seen and went on to use in a tool call, the share still in the context.",
    first &&
      `With no compaction, ${shortName(first.name)} overflows the window of ${number(first.window ?? 0)} tokens at request ${first.overflowsAt}${more}. The cost of "none" includes ${plural(none.overflows, "request")} that would not fit.`,
    sessions.some(({ window }) => !window) && "A model's window is not known, so check that the budget fits it.",
    scores.some(({ refusals }) => refusals > 0) && "A refused request keeps no names and costs nothing.",
    refused?.budget && `At ${budgetText(refused.budget)}, keepfold first refused ${refused.firstRefusal}.`,
  ].filter((remark) => typeof remark === "string");
}
