export const VOICES = [
  "pin",
  "standing",
  "summary",
  "user",
  "answer",
  "skill",
  "assistant",
  "reasoning",
  "plan",
  "tool",
] as const;

/** Who an entry's words belong to. `answer` is the user speaking through a tool. */
export type Voice = (typeof VOICES)[number];

/** A sentence, line or chunk that the note takes or leaves whole. Empty text stands for pieces that are gone. */
export interface Piece {
  readonly text: string;
  /** Worth for each token, from 0 to about 10, before age is considered. */
  readonly weight: number;
}

export interface Entry {
  /** Index of the message it comes from; negative for what an earlier note held. */
  readonly at: number;
  readonly voice: Voice;
  /** The tool's name, or a to-do item's status. */
  readonly label?: string | undefined;
  /** Entries with one key are versions of one thing. */
  readonly key?: string | undefined;
  /** On the agent's words: they ended its turn. On the user's: that turn has ended. */
  readonly closed?: boolean | undefined;
  readonly pieces: readonly Piece[];
}

/** A literal that cannot be guessed: a path, an identifier, an id. */
export interface Name {
  readonly text: string;
  /** Use of the name, summed under a fast decay and under a slow one. */
  readonly recent: number;
  readonly lasting: number;
  /** The file it belongs to, or else where it was seen, and how sure that is. */
  readonly home: string;
  readonly tie: number;
  /** A file that the agent changed, or a symbol that it added to one. */
  readonly changed?: boolean | undefined;
}

/** What folded messages left behind: bounded and mergeable, so that a fold reads only the frames new to it. */
export interface Digest {
  /** The newest message read, from which ages are measured. */
  readonly now: number;
  readonly entries: readonly Entry[];
  readonly names: readonly Name[];
}

export const EMPTY_DIGEST: Digest = { now: 0, entries: [], names: [] };

export const GAP: Piece = { text: "", weight: 0 };

/** These voices had the user's role on the wire, and keep their lines. All others are quoted as data, on one line. */
export const isVerbatim = (voice: Voice): boolean =>
  voice === "pin" || voice === "standing" || voice === "summary" || voice === "user" || voice === "skill";
