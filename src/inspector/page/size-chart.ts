import { Chart, type ChartDataset, Filler, LinearScale, LineController, LineElement, PointElement } from "chart.js";
import type { Kind } from "../../tokens/kinds.js";
import type { Session } from "../data.js";
import { number, short, totalOf } from "./format.js";

Chart.register(LineController, LineElement, PointElement, LinearScale, Filler);

/** From the bottom of the stack up: what holds still comes first. */
const KINDS: Kind[] = [
  "system",
  "tool declarations",
  "note",
  "user",
  "assistant",
  "reasoning",
  "tool calls",
  "tool results",
  "media",
];
const MOST_POINTS = 600;

export const kindsIn = ({ steps }: Session): Kind[] => KINDS.filter((kind) => steps.some(({ kinds }) => kinds[kind]));
export const colourOf = (name: string): string => `--${name.replace(" ", "-")}`;

/** Every step of a short session. Of a long one, the largest and the smallest in each stretch, so that no fold is lost. */
function thin(totals: readonly number[]): number[] {
  const stride = Math.ceil(totals.length / MOST_POINTS);
  const chosen = new Set([0, totals.length - 1]);
  for (let from = 0; from < totals.length; from += stride) {
    const stretch = totals.slice(from, from + stride);
    chosen.add(from + stretch.indexOf(Math.min(...stretch))).add(from + stretch.indexOf(Math.max(...stretch)));
  }
  return [...chosen].sort((a, b) => a - b);
}

const largest = (values: readonly number[]) => values.reduce((a, b) => Math.max(a, b), 1);

/** With `showsAll`, the axis reaches the whole history's size and the budget, however far above the context they are. */
export function drawChart(canvas: HTMLCanvasElement, session: Session, showsAll: boolean) {
  const { steps, folds } = session;
  const style = getComputedStyle(canvas);
  const colour = (name: string) => style.getPropertyValue(colourOf(name));
  const totals = steps.map(({ kinds }) => totalOf(kinds));
  const shown = thin(totals);
  const series = (sizeAt: (step: number) => number | undefined) => {
    const points = shown.map((step) => ({ x: step + 1, y: sizeAt(step) ?? Number.NaN }));
    // One point would draw no area.
    return steps.length > 1 ? points : points.flatMap(({ y }) => [0.5, 1.5].map((x) => ({ x, y })));
  };
  const line = (name: string, data: { x: number; y: number }[], borderDash: number[]) => ({
    ...{ data, borderDash, stack: name, borderColor: colour(name), borderWidth: 1.5, order: 1 },
  });
  const datasets: ChartDataset<"line">[] = [
    ...kindsIn(session).map((kind, at) => ({
      data: series((step) => steps[step]?.kinds[kind] ?? 0),
      ...{ stack: "sent", fill: at === 0 ? "origin" : "-1", backgroundColor: colour(kind), borderWidth: 0, order: 2 },
    })),
    line(
      "full",
      series((step) => steps[step]?.full),
      [2, 3],
    ),
    {
      ...line(
        "budget",
        series((step) => steps[step]?.budget),
        [7, 4],
      ),
      stepped: true,
    },
  ];
  const [peak, budget] = [largest(totals), largest(steps.map((step) => step.budget ?? 0))];
  const whole = largest(steps.map(({ full }) => full));
  const near = Math.max(peak, budget < 4 * peak ? budget : 0);
  const ticks = { color: colour("quiet"), font: { family: style.fontFamily, size: 11 }, precision: 0 };
  const ends = steps.length > 1 ? { min: 1, max: steps.length } : { min: 0.5, max: 1.5 };

  return new Chart(canvas, {
    type: "line",
    data: { datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      events: [],
      layout: { padding: { top: 14, right: 8 } },
      elements: { point: { radius: 0 } },
      scales: {
        x: {
          type: "linear",
          ...ends,
          grid: { display: false },
          border: { color: colour("line") },
          ticks: { ...ticks, includeBounds: steps.length > 1, maxRotation: 0, callback: (step) => number(+step) },
        },
        y: {
          stacked: true,
          min: 0,
          max: 1.15 * (showsAll || !totals.some(Boolean) ? Math.max(peak, whole, budget) : near),
          grid: { color: colour("line"), drawTicks: false },
          border: { display: false },
          ticks: { ...ticks, includeBounds: false, maxTicksLimit: 6, padding: 8, callback: (size) => short(+size) },
        },
      },
    },
    plugins: [
      {
        id: "folds",
        afterDatasetsDraw({ ctx, chartArea: { top, width }, scales }) {
          const size = Math.max(1.5, Math.min(4, width / folds.length / 3));
          ctx.fillStyle = colour("note");
          for (const { step } of folds) {
            const x = scales.x?.getPixelForValue(step + 1) ?? 0;
            ctx.fill(new Path2D(`M${x} ${top - 2}l${-size} -7h${2 * size}z`));
          }
        },
      },
    ],
  });
}
