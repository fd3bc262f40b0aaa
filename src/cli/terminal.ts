import type { Count } from "../tokens/scale.js";

/** Text from a transcript must not be able to drive the terminal. */
export const printable = (text: string): string => text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, " ");

export const number = (value: number): string => Math.round(value).toLocaleString("en-US");
export const percent = (share: number): string => `${Math.round(share * 100)}%`;
export const plural = (count: number, noun: string): string => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const tokens = (count: Count): string => `${number(count.tokens)} tokens (${count.precision})`;

export function bar(share: number, width = 24): string {
  const filled = Math.min(width, share > 0 ? Math.max(1, Math.round(share * width)) : 0);
  return "█".repeat(filled) + "·".repeat(width - filled);
}

/** Lines of aligned columns. A cell that starts with a digit aligns right, unless it ends its row. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widthOf = (column: number) => cells.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0);
  const widths = (cells[0] ?? []).map((_, column) => widthOf(column));
  const pad = (cell: string, column: number) =>
    /^\d/.test(cell) && (column < widths.length - 1 || /%$/.test(cell))
      ? cell.padStart(widths[column] ?? 0)
      : cell.padEnd(widths[column] ?? 0);
  return cells.map((row) => `  ${row.map(pad).join("  ")}`.trimEnd());
}

/** One line for each kind of fault, with the first few messages that have it. */
export function faultLines(heading: string, faults: readonly { index: number; fault: string }[]): string[] {
  return [...new Set(faults.map(({ fault }) => fault))].map((kind) => {
    const indexes = [...new Set(faults.flatMap(({ index, fault }) => (fault === kind ? index : [])))];
    const more = indexes.length > 8 ? ` and ${indexes.length - 8} more` : "";
    return `${heading}: ${kind.replaceAll("-", " ")} in message ${indexes.slice(0, 8).join(", ")}${more}`;
  });
}
