import { applyFold, type View } from "./apply.js";
import type { Fold } from "./fold.js";
import type { Job } from "./job.js";
import { type Weight, weighView } from "./weigh.js";

/** A fold, applied and recounted. */
export interface Folded {
  readonly fold: Fold;
  readonly view: View;
  readonly weight: Weight;
}

export function viewWith(job: Job, fold: Fold): Folded {
  const view = applyFold(job.transcript, fold);
  return { fold, view, weight: weighView(job, fold, view) };
}

export const fits = ({ view, weight }: Folded, tokens: number): boolean =>
  weight.tokens <= tokens && !weight.overLimit && view.faults.length === 0;
