import { number } from "./terminal.js";

const [ROWS, COLUMNS, AXIS] = [10, 68, 8];
const EIGHTHS = " ▁▂▃▄▅▆▇█";

/** Two series as areas, `front` over `back`. A column shows the last of the requests that it stands for. */
export function areaChart(back: readonly number[], front: readonly number[]): string[] {
  const top = back.reduce((most, value, at) => Math.max(most, value, front[at] ?? 0), 1);
  const samples = Array.from({ length: COLUMNS }, (_, column) => Math.ceil(((column + 1) * back.length) / COLUMNS) - 1);
  const rows = Array.from({ length: ROWS }, (_, line) => {
    const floor = ROWS - 1 - line;
    const fill = (value = 0) => Math.min(1, (value / top) * ROWS - floor);
    const cells = samples.map((at) => {
      const eighths = Math.ceil(8 * fill(front[at]));
      return eighths > 0 ? EIGHTHS[eighths] : fill(back[at]) >= 0.5 ? "░" : " ";
    });
    const label = line % (ROWS / 2) === 0 ? `${rounded((top * (floor + 1)) / ROWS)} ┤` : "│";
    return `${label.padStart(AXIS)}${cells.join("")}`.trimEnd();
  });
  const last = `request ${number(back.length)}`;
  return [
    ...rows,
    `${"0 └".padStart(AXIS)}${"─".repeat(COLUMNS)}`,
    `${" ".repeat(AXIS)}1${last.padStart(COLUMNS - 1)}`,
  ];
}

const rounded = (tokens: number): string => (tokens < 10_000 ? number(tokens) : `${Math.round(tokens / 1000)}k`);
