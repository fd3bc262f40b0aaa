import { KeepfoldError } from "../error.js";
import type { Basis } from "../fold/draft.js";
import { type Fold, rebase, startsWith } from "../fold/fold.js";
import type { Job } from "../fold/job.js";
import { type Folded, fits, makeFold, shedOnly, viewWith } from "../fold/make-fold.js";
import type { Outcome, SummaryReport } from "../fold/report.js";
import { type Weight, weighRecord } from "../fold/weigh.js";
import type { FoldStore } from "./fold-store.js";
import type { Summaries } from "./summaries.js";

export interface Settled {
  readonly outcome: Outcome;
  readonly folded: Folded | undefined;
  readonly summary?: SummaryReport | undefined;
}

export interface FoldSources {
  readonly folds: FoldStore | undefined;
  readonly summaries: Summaries | undefined;
  readonly scope: string;
  /** Handed back by the caller. */
  readonly given: Fold | undefined;
  /** The caller's standing attachments, and those for a new fold, which take running a hook. */
  readonly attachments: readonly string[];
  attach(): Promise<readonly string[]>;
  /** Stores the originals, which has to succeed before a fold is kept. */
  readonly keep?: ((fold: Fold) => Promise<void>) | undefined;
}

/** A fold costs the prompt cache, so one that is not forced has to free this share of the history. */
const LEAST_GAIN = 0.2;

/** Applies the fold that the history has, and makes the next one if that is due. */
export async function settle(job: Job, sources: FoldSources): Promise<Settled> {
  const { folds, scope, given, keep } = sources;
  const { messages } = job.transcript;
  const stored = folds?.madeOn(scope, messages);
  const isGivenNewest = given && startsWith(messages, given.seen) && given.seen.count >= (stored?.seen.count ?? 0);
  const own = isGivenNewest ? given : stored;
  const current = own && viewWith(job, own);
  const weight = current?.weight ?? weighRecord(job);
  const isSound = !weight.overLimit && !current?.view.faults.length && suits(own, job);
  if (isSound && weight.tokens <= job.trigger) return { outcome: current ? "reused" : "untouched", folded: current };
  const canStay = isSound && weight.tokens <= job.budget;
  if (canStay && own?.seen.count === messages.length) return { outcome: "reused", folded: current };

  const inherited = inherit(job, own, sources);
  if (inherited && isUsable(inherited, job)) {
    if (keep) await keep(inherited.fold);
    folds?.save(scope, inherited.fold);
    return { outcome: "reused", folded: inherited };
  }

  const attachments = await sources.attach();
  const stay: Settled = { outcome: "nothing-to-fold", folded: current };
  let made: Made;
  try {
    made = await foldFurther(job, { previous: inherited?.fold ?? own, attachments }, weight, sources);
  } catch (error) {
    if (canStay && error instanceof KeepfoldError && error.code !== "INVALID_OPTION") return stay;
    throw error;
  }
  const { folded } = made;
  const history = weight.tokens - job.fixed.system - job.fixed.tools;
  const isWorthIt = !canStay || weight.tokens - folded.weight.tokens >= history * LEAST_GAIN;
  if (isWorthIt && keep) await keep(folded.fold);

  // Another request with this history may have folded it meanwhile. The first writer wins.
  const rival = folds?.madeOn(scope, messages);
  const won = rival && rival !== stored ? viewWith(job, rival) : undefined;
  if (won && fits(won, job.budget) && rival?.seen.count === messages.length && suits(rival, job))
    return { outcome: "reused", folded: won };

  if (!isWorthIt) return stay;
  folds?.save(scope, folded.fold);
  return { outcome: "folded", ...made };
}

/** Whether a fold holds the pins, and names no tool that the agent lacks. */
const suits = (fold: Fold | undefined, { pins, canRecall = false }: Job): boolean =>
  (!fold?.note || fold.pins.join("\n") === pins.join("\n")) && (!fold?.cited || canRecall);

const isUsable = (folded: Folded, job: Job): boolean => fits(folded, job.trigger) && suits(folded.fold, job);

/** A fold made before the history was edited past the part that it covers. Its note, and so the cache, still holds. */
function inherit(job: Job, own: Fold | undefined, { folds, scope, given, attachments }: FoldSources) {
  const { messages } = job.transcript;
  const isGiven = given && given.covers.count > 0 && startsWith(messages, given.covers);
  const near = isGiven ? given : folds?.covering(scope, messages);
  if (!near || near.covers.count <= (own?.covers.count ?? 0) || near.covers.count >= messages.length) return undefined;
  const fold = rebase(near, messages, job.scale.meter.profile.bindsThinking);
  // What a hook attached may belong to another conversation with the same beginning.
  return viewWith(job, isGiven ? fold : { ...fold, attachments });
}

interface Made {
  readonly folded: Folded;
  readonly summary?: SummaryReport | undefined;
}

async function foldFurther(job: Job, basis: Basis, weight: Weight, { summaries, scope }: FoldSources): Promise<Made> {
  const shed = weight.overLimit && weight.tokens <= job.trigger ? shedOnly(job, basis.previous) : undefined;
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
