import { KeepfoldError } from "../error.js";
import type { Basis } from "../fold/draft.js";
import { type Fold, rebase, startsWith } from "../fold/fold.js";
import { type Folded, fits, viewWith } from "../fold/folded.js";
import type { Job } from "../fold/job.js";
import type { Outcome, SummaryReport } from "../fold/report.js";
import { type Weight, weighRecord } from "../fold/weigh.js";
import type { FoldsOfHistory } from "./folds.js";
import type { Summaries } from "./summaries.js";

export interface Settled {
  readonly outcome: Outcome;
  readonly folded: Folded | undefined;
  readonly summary?: SummaryReport | undefined;
  /** Why the fold that was due could not be made, where the caller `carriesOn`. */
  readonly failure?: unknown;
}

export interface FoldSources {
  readonly folds: FoldsOfHistory | undefined;
  readonly summaries: Summaries | undefined;
  readonly scope: string;
  /** Handed back by the caller. */
  readonly given: Fold | undefined;
  /** The caller's standing attachments, and those for a new fold, which take running a hook. */
  readonly attachments: readonly string[];
  attach(): Promise<readonly string[]>;
  /** Stores the originals, which has to succeed before a fold is kept. */
  readonly keep?: ((fold: Fold) => Promise<void>) | undefined;
  /** The provider has refused the history's thinking as stale, so all of it has to go. */
  readonly dropsThinking?: boolean | undefined;
  /** Where folding fails, rather than refuses, the last fold stands. */
  readonly carriesOn?: boolean | undefined;
}

/** A fold costs the prompt cache, so one that is not forced has to free this share of the history. */
const LEAST_GAIN = 0.2;

/** Applies the fold that the history has, and makes the next one if that is due. */
export async function settle(job: Job, sources: FoldSources): Promise<Settled> {
  const { folds, given } = sources;
  const { messages } = job.transcript;
  const stored = folds?.own;
  const isGivenNewest = given && startsWith(messages, given.seen) && given.seen.count >= (stored?.seen.count ?? 0);
  const own = isGivenNewest ? given : stored;
  const current = own && viewWith(job, own);
  const weight = current?.weight ?? weighRecord(job);
  const isSound = !weight.overLimit && !current?.view.faults.length && suits(own, job) && !sources.dropsThinking;
  const asItIs: Settled = { outcome: current ? "reused" : "untouched", folded: current };
  if (isSound && weight.tokens <= job.trigger) return asItIs;
  const canStay = isSound && weight.tokens <= job.budget;
  if (canStay && own?.seen.count === messages.length) return asItIs;

  try {
    const whole = own && own === stored && folds?.whole ? await folds.whole() : own;
    return (
      (await advance(job, { own: whole, weight, canStay }, sources)) ?? { outcome: "nothing-to-fold", folded: current }
    );
  } catch (failure) {
    if (sources.carriesOn && !isRefusal(failure)) return { ...asItIs, failure };
    throw failure;
  }
}

/** The evaluator's verdict on a request, as against a failure of keepfold's own. */
export const isRefusal = (error: unknown): error is KeepfoldError =>
  error instanceof KeepfoldError && (error.code === "OVER_BUDGET" || error.code === "INVALID_RESULT");

interface Standing {
  readonly own: Fold | undefined;
  readonly weight: Weight;
  /** The request could go as it is. */
  readonly canStay: boolean;
}

/** Finds or makes the next fold, and commits it. Undefined where it is better to stay. */
async function advance(
  job: Job,
  { own, weight, canStay }: Standing,
  sources: FoldSources,
): Promise<Settled | undefined> {
  const inherited = await inherit(job, own, sources);
  if (inherited && isUsable(inherited, job)) return commit(job, { outcome: "reused", folded: inherited }, sources);

  const attachments = await sources.attach();
  let made: Made;
  try {
    made = await foldFurther(job, { previous: inherited?.fold ?? own, attachments }, weight, sources);
  } catch (error) {
    if (canStay && error instanceof KeepfoldError && error.code !== "INVALID_OPTION") return undefined;
    throw error;
  }
  const history = weight.tokens - job.fixed.system - job.fixed.tools;
  const isWorthIt = !canStay || weight.tokens - made.folded.weight.tokens >= history * LEAST_GAIN;
  return isWorthIt ? commit(job, { outcome: "folded", ...made }, sources) : undefined;
}

/** Another request with this history may have folded it meanwhile. Its fold stands if it serves this one too. */
async function commit(
  job: Job,
  settled: Settled & Made,
  { folds, keep, dropsThinking }: FoldSources,
): Promise<Settled> {
  const staleBefore = job.transcript.messages.length;
  const folded = dropsThinking ? viewWith(job, { ...settled.folded.fold, staleBefore }) : settled.folded;
  await keep?.(folded.fold);
  for (let rival = await folds?.commit(folded.fold); rival; rival = await folds?.commit(folded.fold)) {
    const won = viewWith(job, rival);
    const serves = fits(won, job.budget) && suits(rival, job) && (!dropsThinking || rival.staleBefore === staleBefore);
    if (serves) return { outcome: "reused", folded: won };
  }
  return { ...settled, folded };
}

/** Whether a fold holds the pins, and names no tool that the agent lacks. */
const suits = (fold: Fold | undefined, { pins, canRecall = false }: Job): boolean =>
  (!fold?.note || fold.pins.join("\n") === pins.join("\n")) && (!fold?.cited || canRecall);

const isUsable = (folded: Folded, job: Job): boolean => fits(folded, job.trigger) && suits(folded.fold, job);

/** A fold made before the history was edited past the part that it covers. Its note, and so the cache, still holds. */
async function inherit(job: Job, own: Fold | undefined, { folds, given, attachments }: FoldSources) {
  const { messages } = job.transcript;
  const isGiven = given && given.covers.count > 0 && startsWith(messages, given.covers);
  const near = isGiven ? given : await folds?.covering();
  if (!near || near.covers.count >= messages.length) return undefined;
  // One that was made beside the history's own, for a side request or another branch, would free next to nothing.
  if (own && near.covers.count <= own.seen.count) return undefined;
  const fold = rebase(near, messages, job.scale.meter.profile.bindsThinking);
  // What a hook attached may belong to another conversation with the same beginning.
  return viewWith(job, isGiven ? fold : { ...fold, attachments });
}

interface Made {
  readonly folded: Folded;
  readonly summary?: SummaryReport | undefined;
}

async function foldFurther(job: Job, basis: Basis, weight: Weight, sources: FoldSources): Promise<Made> {
  // Most requests need no new fold, and a short-lived process may never load what makes one.
  const { makeFold, shedOnly } = await import("../fold/make-fold.js");
  const { summaries, scope, dropsThinking } = sources;
  const needsNoNote = (weight.overLimit || dropsThinking) && weight.tokens <= job.trigger;
  const shed = needsNoNote ? shedOnly(job, basis.previous) : undefined;
  if (shed && isUsable(shed, job)) return { folded: shed };
  let plain: Folded | undefined;
  const preview = () => {
    plain ??= makeFold(job, basis);
    return plain;
  };
  const offer = await summaries?.offer(job, scope, basis.previous, preview);
  return {
    folded: offer?.summary ? makeFold(job, { ...basis, summary: offer.summary }) : preview(),
    summary: offer?.report,
  };
}

/** For a request that carries only what is new: there is no history here, so it goes as it is or not at all. */
export function passOn(job: Job): Settled {
  const { tokens, overLimit } = weighRecord(job);
  if (tokens <= job.budget && !overLimit) return { outcome: "held-by-provider", folded: undefined };
  const why = overLimit ?? `its new input alone is over the budget of ${job.budget} tokens`;
  throw new KeepfoldError("OVER_BUDGET", `the provider holds this history, so it cannot be folded, and ${why}`);
}
