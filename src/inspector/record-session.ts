import type { Result } from "../compactor/engine.js";
import { measurePreamble } from "../compactor/gauge.js";
import type { CompactOptions } from "../compactor/options.js";
import { render } from "../recall/render.js";
import { none } from "../replay/baselines.js";
import { folding } from "../replay/folding.js";
import { RELATIVE, type Tariff } from "../replay/prices.js";
import { emptyScore, Scorer } from "../replay/score.js";
import type { Session as Replayed } from "../replay/session.js";
import { addKinds, type Kinds } from "../tokens/kinds.js";
import { restoreLongNumbers } from "../transcript/long-numbers.js";
import { type Bill, type FoldMark, NOW, type Recorded, type Step, type View } from "./data.js";
import { charge, NO_DETOURS, NO_PRICE } from "./ledger.js";
import { keptSince, remarksOn, spansOf } from "./spans.js";

export interface Settings extends Pick<CompactOptions, "tokenizer"> {
  /** Without one, nothing is folded. */
  readonly budget: number | undefined;
  readonly tariff: Tariff | undefined;
  /** What the recording's own kind leaves out of the figures. */
  readonly caveats: readonly string[];
  onRequest?(): void;
}

/** Replays a session at one budget, as `replay` does, and keeps all that the page shows of it. */
export async function recordSession(replayed: Replayed, settings: Settings): Promise<Recorded> {
  const { budget, tokenizer, tariff = RELATIVE, onRequest } = settings;
  const { transcript, envelope, scale, responses } = replayed;
  const messages = [...transcript.lead, ...transcript.messages];
  const { system, tools } = measurePreamble(envelope, transcript, scale.meter);
  const laneOf = (score = emptyScore("none")) => ({
    score,
    scorer: new Scorer(score, replayed, tariff),
    bill: {} as Bill,
  });
  const [full, folded] = [laneOf(), laneOf(emptyScore("keepfold", budget))];
  const window = Math.max(budget ?? 0, replayed.limit?.window ?? Number.POSITIVE_INFINITY);
  const whole = none(replayed);
  const policy = budget ? folding(replayed, tokenizer)(budget) : whole;

  const steps: Step[] = [];
  const folds: FoldMark[] = [];
  const views: Record<string, View> = {};
  let view: View = { note: "", spans: [], remarks: [] };
  let kinds: Kinds = {};
  let [counted, overflows] = [0, 0];
  for (const end of responses) {
    const sent = await policy(end);
    const sizes = { full: full.scorer.add(await whole(end), []), folded: folded.scorer.add(sent, []) };
    onRequest?.();
    const step = { full: sizes.full?.tokens ?? 0, budget };
    if ("refusal" in sent) {
      steps.push({ ...step, kinds: {}, failure: `refused: ${sent.refusal}` });
      continue;
    }
    const fits = !sent.result?.fold || step.full <= window;
    if (!fits) overflows++;
    for (const [{ bill }, size] of [
      [full, fits ? sizes.full : sizes.folded],
      [folded, sizes.folded],
    ] as const) {
      if (size)
        charge(bill, tariff, { input: 0, cacheRead: size.read, cacheWrite: size.tokens - size.read, output: 0 });
    }
    if (counted === 0 || sizes.folded?.broke) {
      [kinds, counted] = [{ system: scale.tokens(system), "tool declarations": scale.tokens(tools) }, 0];
    }
    addKinds(kinds, sent.messages.slice(counted), scale);
    counted = sent.messages.length;
    if (sent.folded && sent.result) {
      view = views[steps.length] = viewOf(sent.result);
      folds.push({ step: steps.length, view: `${steps.length}` });
    }
    const note = Math.min(sent.result?.report.parts.note ?? 0, kinds.user ?? 0);
    steps.push({ ...step, kinds: { ...kinds, note, user: (kinds.user ?? 0) - note } });
  }
  views[NOW] = { ...view, spans: keptSince(view.spans, messages.length) };

  const { refusals } = folded.score;
  return {
    session: {
      title: replayed.name,
      facts: [
        replayed.model ?? "unnamed model",
        transcript.format.name,
        budget ? "replayed with keepfold" : "no budget, so nothing is folded",
      ],
      unit: "request",
      basis:
        replayed.peak.precision === "exact"
          ? "Sizes are counted with a known tokenizer."
          : "Sizes are estimates that lean high, and so do the costs.",
      steps,
      folds,
      cost: {
        unit: settings.tariff ? "usd" : "relative",
        usage: "estimated",
        folded: folded.bill,
        full: full.bill,
        overflows,
        assumptions: [
          "This is a replay, so no provider reported any of it. The cache never expires, output is not priced, and no summariser was called.",
          ...(settings.tariff ? [] : [NO_PRICE]),
          ...(refusals > 0 ? [`${refusals} refused requests are left out of both columns.`] : []),

          ...settings.caveats,
          NO_DETOURS,
        ],
      },
    },
    views,
    messages: messages.map((message) => ({ role: message.role, text: restoreLongNumbers(render(message)) })),
  };
}

const viewOf = ({ fold, report }: Result<unknown>): View => ({
  note: restoreLongNumbers(fold?.note ?? ""),
  spans: spansOf(report.messages),
  remarks: remarksOn(report),
});
