import type { FoldCache } from "../compactor/fold-cache.js";
import type { Folds } from "../compactor/folds.js";
import { KeepfoldError } from "../error.js";

const PATIENCE_MS = 5000;
const REST_MS = 2000;

/** Keeps a database that is down or silent from holding up every request. */
export class Lifeline {
  #failure: { readonly error: unknown; readonly until: number } | undefined;

  /** The failure that reads are still resting from. */
  get failure(): unknown {
    return this.#failure && Date.now() < this.#failure.until ? this.#failure.error : undefined;
  }

  /** Undefined if the read fails, or if one has just failed. */
  async read<Value>(work: () => Value | Promise<Value>): Promise<Value | undefined> {
    if (this.failure) return undefined;
    let timer: NodeJS.Timeout | undefined;
    const silence = new Promise<never>((_, reject) => {
      timer = setTimeout(() => reject(new KeepfoldError("UNAVAILABLE", "the database does not answer")), PATIENCE_MS);
    });
    try {
      return await Promise.race([work(), silence]);
    } catch (error) {
      this.#failure = { error, until: Date.now() + REST_MS };
      return undefined;
    } finally {
      clearTimeout(timer);
    }
  }

  /** Stored folds, or while they are out of reach, those that this process last used. No new one is committed then. */
  folds(stored: Folds, cache: FoldCache): Folds {
    return {
      of: async (transcript, owner) => {
        const found = await this.read(() => stored.of(transcript, owner));
        const { failure } = this;
        const refuse = () => Promise.reject(failure);
        if (!found) return { ...cache.of(transcript, owner), whole: refuse, covering: refuse, commit: refuse };
        const { messages } = found.transcript;
        if (found.own) cache.replace(owner, messages, found.own);
        return {
          ...found,
          async commit(fold) {
            const rival = await found.commit(fold);
            cache.replace(owner, messages, rival ?? fold);
            return rival;
          },
        };
      },
    };
  }
}
