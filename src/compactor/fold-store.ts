import { LRUCache } from "lru-cache";
import type { Fold } from "../fold/fold.js";
import type { Recorded } from "../formats/read-transcript.js";

/** The folds that a compactor has made, found by the histories they belong to. */
export class FoldStore {
  readonly #bySeen: LRUCache<string, Fold>;
  readonly #seenByCovered = new LRUCache<string, string>({ max: 100_000 });

  constructor(maxBytes: number) {
    this.#bySeen = new LRUCache({ maxSize: maxBytes, sizeCalculation: (fold) => Math.min(maxBytes, sizeOf(fold)) });
  }

  save(scope: string, fold: Fold): void {
    this.#bySeen.set(scope + fold.seen.hash, fold);
    if (fold.covers.count > 0) this.#seenByCovered.set(scope + fold.covers.hash, scope + fold.seen.hash);
  }

  /** The newest fold that was made on this very history. */
  madeOn(scope: string, messages: readonly Recorded[]): Fold | undefined {
    return this.#newest(messages, (hash) => this.#bySeen.get(scope + hash));
  }

  /** The newest fold whose note stands for a prefix of this history. */
  covering(scope: string, messages: readonly Recorded[]): Fold | undefined {
    return this.#newest(messages, (hash) => this.#bySeen.get(this.#seenByCovered.get(scope + hash) ?? ""));
  }

  #newest(messages: readonly Recorded[], find: (hash: string) => Fold | undefined): Fold | undefined {
    for (let at = messages.length - 1; at >= 0 && this.#bySeen.size > 0; at--) {
      const fold = find((messages[at] as Recorded).hash);
      if (fold) return fold;
    }
    return undefined;
  }
}

function sizeOf({ note, attachments, digest }: Fold): number {
  const pieces = digest.entries.flatMap((entry) => entry.pieces);
  const characters = [note, ...attachments].join("").length + pieces.reduce((sum, { text }) => sum + text.length, 0);
  return 1000 + 2 * characters + 100 * (pieces.length + digest.names.length);
}
