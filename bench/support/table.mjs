// Tables are Markdown, to be pasted into the docs.

export const figure = (value) => Number(value.toPrecision(3)).toLocaleString("en-US", { maximumFractionDigits: 4 });

/** `rows` are objects whose keys are the headings. */
export function printTable(title, rows) {
  const headings = Object.keys(rows[0]);
  const lines = [headings, ...rows.map((row) => headings.map((heading) => String(row[heading])))];
  const widths = headings.map((_, column) => Math.max(...lines.map((cells) => cells[column].length)));
  lines.splice(
    1,
    0,
    widths.map((width) => "-".repeat(width)),
  );
  const text = lines.map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`);
  console.log(`\n### ${title}\n\n${text.join("\n")}`);
}

function verdict({ value, floor, atMost, atLeast }) {
  if (atMost) return `≤ ${atMost}: ${value <= atMost * floor ? "met" : "MISSED"}`;
  if (atLeast) return `≥ ${atLeast}: ${value >= atLeast * floor ? "met" : "MISSED"}`;
  return "";
}

export function printRatios(title, rows) {
  printTable(
    title,
    rows.map(({ work, against, unit = "ms", skipped, ...row }) => ({
      Work: work,
      keepfold: skipped ? "" : `${figure(row.value)} ${unit}`,
      Against: against,
      Theirs: skipped ? "" : `${figure(row.floor)} ${unit}`,
      Ratio: skipped ? "" : figure(row.value / row.floor),
      Target: skipped ? `skipped: ${skipped}` : verdict(row),
    })),
  );
}

/**
 * Prints a section's rows, and hands those with a target to the summary. A row sets the `value` of some `work`
 * `against` a `floor` from the same run, and may bound their ratio by `atMost` or `atLeast`, or say why it was `skipped`.
 */
export function report(title, rows) {
  printRatios(title, rows);
  for (const row of rows) if (row.atMost || row.atLeast) process.send?.(row);
}
