import type { Fold } from "../fold/fold.js";
import type { Transcript } from "../formats/read-transcript.js";

export interface Owner {
  /** The caller's name for the conversation. */
  readonly conversation: string | undefined;
  /** Stands for the credential that the request came with. With one, a history is also known by its skeleton. */
  readonly credential?: string | undefined;
}

/** Where committed folds are kept: in memory, or in a store that processes share. */
export interface Folds {
  of(transcript: Transcript, owner: Owner): FoldsOfHistory | Promise<FoldsOfHistory>;
}

export interface FoldsOfHistory {
  /** The history under the hashes that its folds know it by. */
  readonly transcript: Transcript;
  /** The newest fold that was made on this very history. */
  readonly own: Fold | undefined;
  /** Present where `own` lacks the digest, which is most of a fold and is needed only to make the next. */
  whole?(): Promise<Fold | undefined>;
  /** The newest fold whose note stands for a prefix of it. */
  covering(): Fold | undefined | Promise<Fold | undefined>;
  /** The first writer wins: gives the rival that came before this fold, if any. Called again, it replaces that rival. */
  commit(fold: Fold): Fold | undefined | Promise<Fold | undefined>;
}

export const scopeOf = ({ conversation }: Owner): string => (conversation === undefined ? "" : `${conversation}\n`);
