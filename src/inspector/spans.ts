import type { Report } from "../fold/report.js";
import type { Fate, Span } from "./data.js";

export function spansOf(fates: readonly { readonly fate: Fate; readonly reason: string }[]): Span[] {
  const spans: { -readonly [Key in keyof Span]: Span[Key] }[] = [];
  for (const [from, { fate, reason }] of fates.entries()) {
    const last = spans.at(-1);
    if (last?.fate === fate && last.reason === reason) last.count++;
    else spans.push({ from, count: 1, fate, reason });
  }
  return spans;
}

/** Adds the messages that came after a fold, up to `length` in all. */
export function keptSince(spans: readonly Span[], length: number): readonly Span[] {
  const from = spans.reduce((sum, { count }) => sum + count, 0);
  const reason = from > 0 ? "since the fold" : "no fold";
  return length > from ? [...spans, { from, count: length - from, fate: "kept", reason }] : spans;
}

/** What else a reader should know of a fold. */
export function remarksOn({ summary, warnings, repairs }: Report): string[] {
  const invented = summary?.status === "used" ? summary.unknownNames : [];
  return [
    ...warnings,
    summary?.status === "failed" && `The summary failed (${summary.reason}: ${summary.detail}).`,
    summary?.status === "skipped" && `The summary was skipped, since ${summary.detail}.`,
    invented.length > 0 && `The summary has names that are not in the history: ${invented.join(", ")}.`,
    repairs.length > 0 && `Repaired in the history: ${[...new Set(repairs.map(({ fault }) => fault))].join(", ")}.`,
  ].filter((remark) => remark !== false);
}
