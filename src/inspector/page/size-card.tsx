import type { Chart } from "chart.js";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { NOW, type Session } from "../data.js";
import { capital, moment, number, totalOf } from "./format.js";
import { moveBy } from "./hooks.js";
import { colourOf, drawChart, kindsIn } from "./size-chart.js";

interface Props {
  readonly session: Session;
  readonly view: string;
  readonly isDark: boolean;
  onView(view: string): void;
}

export function SizeCard({ session, view, isDark, onView }: Props) {
  const { steps, folds, unit, basis } = session;
  const canvas = useRef<HTMLCanvasElement>(null);
  const [chart, setChart] = useState<Chart>();
  const [showsAll, setShowsAll] = useState(false);
  const [pointed, setPointed] = useState<number>();
  const kinds = useMemo(() => kindsIn(session), [session]);
  useEffect(() => {
    const drawn = drawChart(canvas.current as HTMLCanvasElement, session, showsAll);
    setChart(drawn);
    return () => drawn.destroy();
  }, [session, showsAll, isDark]);

  const viewed = view === NOW ? undefined : folds.find((fold) => fold.view === view)?.step;
  const at = Math.min(pointed ?? viewed ?? steps.length, steps.length - 1);
  const step = steps[at];
  if (!step) return null;
  const foldHere = folds.findIndex((fold) => fold.step === at) + 1;
  const readout = [
    `${capital(unit)} ${number(at + 1)}: ${number(totalOf(step.kinds))} tokens`,
    step.reported !== undefined && `${number(step.reported)} by the provider's count`,
    foldHere > 0 && `fold ${foldHere}`,
    step.at !== undefined && moment(step.at),
    step.failure,
  ]
    .filter(Boolean)
    .join(" · ");

  function stepUnder({ offsetX }: MouseEvent): number {
    const value = chart?.scales.x?.getValueForPixel(offsetX) ?? 0;
    return Math.max(0, Math.min(steps.length - 1, Math.round(value) - 1));
  }
  function openNearest(to: number): void {
    const [nearest] = folds.filter((fold) => fold.view).sort((a, b) => Math.abs(a.step - to) - Math.abs(b.step - to));
    onView(nearest?.view ?? NOW);
  }
  // The cursor is an element of its own, so that moving it redraws nothing. A share of the width survives resizing.
  const { left = 0, right = 0 } = chart?.chartArea ?? {};
  const share = steps.length > 1 ? at / (steps.length - 1) : 0.5;
  const cursor = `calc(${left}px + (100% - ${left + (chart?.width ?? 0) - right}px) * ${share})`;
  const key = (name: string, label: string, tokens: number, shape = "") => (
    <li key={label}>
      <i class={shape} style={{ color: `var(${colourOf(name)})` }} />
      {label} <b>{number(tokens)}</b>
    </li>
  );

  return (
    <section class="card" aria-labelledby="size">
      <div class="bar">
        <h2 id="size">Context size</h2>
        <span class="readout">{readout}</span>
        <label>
          <input type="checkbox" checked={showsAll} onChange={() => setShowsAll(!showsAll)} /> Fit the whole history
        </label>
      </div>
      <div
        class="chart"
        role="slider"
        tabIndex={0}
        aria-label={`Context size at each ${unit}. Enter opens the nearest fold.`}
        aria-valuemin={1}
        aria-valuemax={steps.length}
        aria-valuenow={at + 1}
        aria-valuetext={readout}
        onPointerMove={(event) => setPointed(stepUnder(event))}
        onPointerLeave={() => setPointed(undefined)}
        onBlur={() => setPointed(undefined)}
        onClick={(event) => openNearest(stepUnder(event))}
        onKeyDown={(event) => {
          if (event.key === "Enter") openNearest(at);
          setPointed(moveBy(event, at, steps.length, Math.ceil(steps.length / 20)) ?? pointed);
        }}
      >
        <canvas ref={canvas} />
        {chart && (pointed ?? viewed) !== undefined && <div class="cursor" style={{ left: cursor }} />}
      </div>
      <ul class="legend">
        {kinds.map((kind) => key(kind, capital(kind), step.kinds[kind] ?? 0))}
        {step.budget !== undefined && key("budget", "Budget", step.budget, "dashed")}
        {key("full", "Without folds", step.full, "dotted")}
        {folds.length > 0 && key("note", "Folds so far", folds.filter((fold) => fold.step <= at).length, "mark")}
      </ul>
      <p class="fine">{basis}</p>
    </section>
  );
}
