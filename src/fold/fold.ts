import type { Digest } from "../digest/digest.js";
import type { Recorded } from "../formats/read-transcript.js";
import type { Cut } from "../plan/shorten.js";
import { newestCompaction } from "../transcript/message.js";

export const FOLD_VERSION = 1;

/** The first `count` messages after the leading system ones, known by their content. */
export interface Prefix {
  readonly count: number;
  readonly hash: string;
}

export interface Remark {
  readonly message: number;
  readonly reason: string;
}

/**
 * How to view a history: plain JSON that can be stored and handed back. The same fold and history give the same
 * request every time. Messages are numbered from the first that is not a leading system message.
 */
export interface Fold {
  readonly version: typeof FOLD_VERSION;
  /** What the note stands for. */
  readonly covers: Prefix;
  /** The whole history when the fold was made. */
  readonly seen: Prefix;
  /** Covered messages that stay all the same, in order. */
  readonly kept: readonly Remark[];
  /** Covered messages that were folded for a reason worth telling. */
  readonly remarks: readonly Remark[];
  /** Each with the hash of its message, so that it can outlive a change to a later one. */
  readonly cuts: readonly (Cut & { readonly hash: string })[];
  /** Reasoning that is bound to the history is left out of messages before this one. */
  readonly staleBefore: number;
  /** The message that holds the provider's own newest compaction block, or -1. */
  readonly compaction: number;
  /** Empty where messages were only shortened. */
  readonly note: string;
  readonly pins: readonly string[];
  readonly attachments: readonly string[];
  readonly warnings: readonly string[];
  readonly digest: Digest;
  /** The note and the cut markers refer the agent to the recall tool, and give it a handle where the tool needs one. */
  readonly cited?: true | "by-handle" | undefined;
  /** The name that a store holds its originals under. */
  readonly conversation?: string | undefined;
}

export const prefixOf = (messages: readonly Recorded[], count: number): Prefix => ({
  count,
  hash: messages[count - 1]?.hash ?? "",
});

export const startsWith = (messages: readonly Recorded[], { count, hash }: Prefix): boolean =>
  count <= messages.length && prefixOf(messages, count).hash === hash;

/** Indexes of the messages that a fold leaves in view. */
export function inView(fold: Pick<Fold, "kept" | "covers"> | undefined, length: number): number[] {
  const indexes = fold?.kept.map(({ message }) => message) ?? [];
  for (let at = fold?.covers.count ?? 0; at < length; at++) indexes.push(at);
  return indexes;
}

/** Where stale reasoning ends. Models that do not bind it to the history need the latest response's back. */
export function staleBefore(messages: readonly Recorded[], bindsThinking: boolean, previous?: Fold): number {
  if (bindsThinking) return messages.length;
  let start = messages.findLastIndex(({ role }) => role === "assistant");
  while (messages[start - 1]?.role === "assistant") start--;
  // What was once left out may never return.
  return Math.max(start, Math.min(previous?.staleBefore ?? 0, messages.length));
}

/** Carries a fold over to a history that shares what it covers and then goes another way. The note stays the same. */
export function rebase(fold: Fold, messages: readonly Recorded[], bindsThinking: boolean): Fold {
  return {
    ...fold,
    seen: prefixOf(messages, messages.length),
    cuts: fold.cuts.filter(({ message, hash }) => messages[message]?.hash === hash),
    staleBefore: staleBefore(messages, bindsThinking, fold),
    compaction: newestCompaction(messages),
  };
}
