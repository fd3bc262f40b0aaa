import { LRUCache } from "lru-cache";
import type { Fold } from "../fold/fold.js";
import type { Recorded, Transcript } from "../formats/read-transcript.js";
import { type Folds, type FoldsOfHistory, type Owner, scopeOf } from "./folds.js";

/** Folds in memory, found by the histories they belong to. */
export class FoldCache implements Folds {
  readonly #bySeen: LRUCache<string, Fold>;
  readonly #seenByCovered = new LRUCache<string, string>({ max: 100_000 });

  constructor(maxBytes: number) {
    this.#bySeen = new LRUCache({ maxSize: maxBytes, sizeCalculation: (fold) => Math.min(maxBytes, sizeOf(fold)) });
  }

  of(transcript: Transcript, owner: Owner): FoldsOfHistory {
    const { messages } = transcript;
    const scope = scopeOf(owner);
    const own = this.#newest(messages, (hash) => this.#bySeen.get(scope + hash));
    let known = own;
    return {
      transcript,
      own,
      covering: () => this.#newest(messages, (hash) => this.#bySeen.get(this.#seenByCovered.get(scope + hash) ?? "")),
      commit: (fold) => {
        const rival = this.#bySeen.get(scope + fold.seen.hash);
        if (rival && rival !== known) {
          known = rival;
          return rival;
        }
        this.#save(scope, fold);
        return undefined;
      },
    };
  }

  /** Keeps this fold in place of the one that the history had. */
  replace(owner: Owner, messages: readonly Recorded[], fold: Fold): void {
    const scope = scopeOf(owner);
    if (this.#bySeen.get(scope + fold.seen.hash) === fold) return;
    const earlier = this.#newest(messages, (hash) => this.#bySeen.get(scope + hash));
    if (earlier) this.#bySeen.delete(scope + earlier.seen.hash);
    this.#save(scope, fold);
  }

  #save(scope: string, fold: Fold): void {
    this.#bySeen.set(scope + fold.seen.hash, fold);
    if (fold.covers.count > 0) this.#seenByCovered.set(scope + fold.covers.hash, scope + fold.seen.hash);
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
