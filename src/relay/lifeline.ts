import type { FoldCache } from "../compactor/fold-cache.js";
import type { Folds } from "../compactor/folds.js";
import type { Originals } from "../compactor/originals.js";
import { EMPTY_DIGEST } from "../digest/digest.js";
import { Breaker } from "./breaker.js";

const READ_MS = 5000;
const WRITE_MS = 12_000;
/** Several times slower than originals are indexed. */
const CHARACTERS_A_MS = 200;

/** Keeps a database that is down, locked or silent from holding up every request. */
export class Lifeline {
  readonly #reads = new Breaker(2000);
  // A locked database can still be read, and each attempt to write to it stops a whole thread.
  readonly #writes = new Breaker(10_000);

  get failure(): unknown {
    return this.#reads.failure;
  }

  /** Undefined if the read fails, or if one has just failed. */
  read<Value>(work: () => Value | Promise<Value>): Promise<Value | undefined> {
    return this.#reads.run(READ_MS, work).catch(() => undefined);
  }

  originals(store: Originals): Originals {
    return {
      keep: (messages, conversation) => {
        const patience = messages.reduce((ms, { length }) => ms + length / CHARACTERS_A_MS, WRITE_MS);
        return this.#writes.run(patience, () => store.keep(messages, conversation));
      },
    };
  }

  /** Stored folds, or while they are out of reach, those that this process last used. No new one is committed then. */
  folds(stored: Folds, cache: FoldCache): Folds {
    return {
      of: async (transcript, owner) => {
        const found = await this.read(() => stored.of(transcript, owner));
        const known = found ?? cache.of(transcript, owner);
        const { messages } = known.transcript;
        if (found?.own) cache.replace(owner, messages, found.own);
        const failure = found ? this.#writes.failure : this.failure;
        const refuse = () => Promise.reject(failure);
        if (!found || failure) return { ...known, whole: refuse, covering: refuse, commit: refuse };
        const { whole, covering } = found;
        return {
          ...found,
          whole: whole && (() => this.#reads.run(READ_MS, whole)),
          covering: () => this.#reads.run(READ_MS, covering),
          commit: async (fold) => {
            const rival = await this.#writes.run(WRITE_MS, () => found.commit(fold));
            cache.replace(owner, messages, { ...(rival ?? fold), digest: EMPTY_DIGEST });
            return rival;
          },
        };
      },
    };
  }
}
