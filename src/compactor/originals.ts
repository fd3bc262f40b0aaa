import { KeepfoldError, messageOf } from "../error.js";
import type { Fold } from "../fold/fold.js";
import { reachOf } from "../fold/references.js";
import type { Recorded } from "../formats/read-transcript.js";
import type { Folds } from "./folds.js";

/** All that the engine asks of a store. `openStore` in `keepfold/recall` gives one. */
export interface Originals {
  /** Resolves once the start of a history is durable. A repeat must be cheap. */
  keep(messages: readonly Recorded[], conversation: string | undefined): Promise<void>;
  readonly folds?: Folds;
}

export async function keepOriginals(store: Originals, fold: Fold, messages: readonly Recorded[], name?: string) {
  try {
    await store.keep(messages.slice(0, reachOf(fold).count), name);
  } catch (cause) {
    throw new KeepfoldError("UNAVAILABLE", `cannot store the originals: ${messageOf(cause)}`, { cause });
  }
}
