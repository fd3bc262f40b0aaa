import type { MessageFate, Outcome, Report, SummaryReport } from "../fold/report.js";
import { describeSource, type Loaded } from "./load-request.js";
import { bar, faultLines, number, percent, plural, printable, table, tokens } from "./terminal.js";

const OUTCOMES: Record<Outcome, string> = {
  untouched: "Nothing to fold: the request already fits",
  folded: "Folded",
  reused: "Applied the saved fold",
  "nothing-to-fold": "Nothing to fold",
  "held-by-provider": "Nothing to fold: the provider holds this history",
};

export function describeReport(report: Report, loaded: Loaded): string[] {
  const { before, after, parts, budget, window, messages } = report;
  const largest = Math.max(before.tokens, after.tokens);
  const sizes = table([
    ["before", bar(before.tokens / largest), tokens(before)],
    ["after", bar(after.tokens / largest), `${tokens(after)}, ${percent(after.tokens / budget)} of the budget`],
    [
      "budget",
      bar(budget / largest),
      `${number(budget)} tokens${window ? `, from a window of ${number(window)}` : ""}`,
    ],
  ]);
  const madeOf = Object.entries(parts).flatMap(([name, size]) => (size > 0 ? `${name} ${number(size)}` : []));
  return [
    printable(`${OUTCOMES[report.outcome]} (${describeSource(loaded, report.format, report.model)})`),
    ...sizes,
    `  now: ${madeOf.join(", ")}`,
    ...(after === before ? [] : ["", ...table(fateRows(messages))]),
    ...(report.summary ? [printable(describeSummary(report.summary))] : []),
    ...faultLines("repaired", report.repairs),
    ...[...loaded.warnings, ...report.warnings].map((warning) => `warning: ${printable(warning)}`),
  ];
}

function fateRows(messages: readonly MessageFate[]): string[][] {
  const counts = new Map<string, number>();
  for (const { fate, reason } of messages)
    counts.set(`${fate}\t${reason}`, (counts.get(`${fate}\t${reason}`) ?? 0) + 1);
  return [...counts].sort().map(([key, count]) => [plural(count, "message"), ...key.split("\t")]);
}

function describeSummary(summary: SummaryReport): string {
  if (summary.status === "skipped") return `summary: skipped, since ${summary.detail}`;
  const spent = `${plural(summary.calls, "call")}, ${number(summary.inputTokens)} tokens in, ${number(summary.outputTokens)} out`;
  if (summary.status === "failed")
    return `summary: failed (${summary.reason}: ${summary.detail}), so the digest stands alone; ${spent}`;
  const { unknownNames } = summary;
  return `summary: used; ${spent}${unknownNames.length > 0 ? `; names not in the history: ${unknownNames.join(", ")}` : ""}`;
}
