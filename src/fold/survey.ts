import { declaringFrames, wantedFrames } from "../plan/protection.js";
import type { Protected } from "../plan/retain.js";
import { supersededSystem } from "../plan/system.js";
import { holdsUserWords } from "../transcript/client-text.js";
import { endOf, type Frame, framesOf, startOf } from "../transcript/frames.js";
import { type Message, means, newestCompaction } from "../transcript/message.js";
import { pairCalls } from "../transcript/pairing.js";
import { type Fold, inView, staleBefore } from "./fold.js";
import type { Job } from "./job.js";

/** What is in view before a fold, sorted by how it may be treated. */
export interface Survey {
  readonly frames: readonly Frame[];
  /** The frames that may form the tail. */
  readonly recent: readonly Frame[];
  /** Kept ahead of the tail's claim: frames that declare tools, and a small window of the provider's own. */
  readonly declaring: readonly Protected[];
  readonly wanted: readonly Protected[];
  /** System messages inside the history, still in effect or not. */
  readonly system: readonly number[];
  readonly superseded: readonly number[];
  readonly compaction: number;
  readonly staleBefore: number;
  readonly newestUserAt: number;
  /** System messages and the provider's compaction block. */
  readonly permanentTokens: number;
  /** A frame's size as it would be sent, without its stale reasoning. */
  tokensOf(frame: Frame): number;
}

const FOLDED: Message = { role: "system", parts: [] };
/** A larger window than this share of the context competes with the other protected frames. */
const WINDOW_SHARE = 0.1;

export function survey({ transcript, scale, protection, trigger }: Job, previous: Fold | undefined): Survey {
  const { messages, format } = transcript;
  const indexes = inView(previous, messages.length);
  // Blanks hold the place of folded messages, so that indexes stay those of the record.
  const visible = messages.map(() => FOLDED);
  for (const at of indexes) visible[at] = messages[at] as Message;
  const compaction = newestCompaction(messages);
  const hidesPast = format.rules.compactionHidesPast === true;
  const all = framesOf(visible, pairCalls(visible, format.rules.responseSpansMessages === true));

  const precedesCompaction = (frame: Frame) => endOf(frame) < compaction && frame !== all.at(-1);
  const before = all.filter(precedesCompaction);
  const after = all.filter((frame) => !precedesCompaction(frame));
  // Plain messages ahead of the block are the window that the provider chose to keep: it asks for them back whole.
  const isWindow =
    !hidesPast &&
    before.length > 0 &&
    before.every((frame) => frame.pairs.length === 0) &&
    before[0]?.members[0] === messages.findIndex(({ role }) => role === "user");
  const window = isWindow ? [{ members: before.flatMap(({ members }) => members), pairs: [], waiting: false }] : [];
  const frames = isWindow ? [...window, ...after] : all;

  const stale = staleBefore(messages, scale.meter.profile.bindsThinking, previous);
  const tokensAt = (at: number) => {
    const message = messages[at] as Message;
    const leftOut = message.parts.filter(
      (part) => (part.kind === "reasoning" && part.bound && at < stale) || means(part, "compaction"),
    );
    return leftOut.reduce((tokens, part) => tokens - scale.part(part) + 1, scale.message(message));
  };

  const tokensOf = ({ members }: Frame) => members.reduce((sum, at) => sum + tokensAt(at), 0);
  const held = window.map((frame) => ({ frame, reason: "kept by the provider's own compaction" }));
  const isSmall = held.every(({ frame }) => tokensOf(frame) <= trigger * WINDOW_SHARE);

  const replaced = supersededSystem(visible);
  const systemMessages = indexes.filter((at) => messages[at]?.role === "system");
  const system = systemMessages.filter((at) => !replaced.has(at));
  const block = messages[compaction]?.parts.findLast((part) => means(part, "compaction"));
  return {
    frames,
    recent: after.filter((frame) => startOf(frame) >= (previous?.covers.count ?? 0)),
    declaring: [...declaringFrames(hidesPast ? after : all, messages), ...(isSmall ? held : [])],
    wanted: [...wantedFrames(after, protection), ...held],
    system,
    superseded: systemMessages.filter((at) => replaced.has(at)),
    compaction,
    staleBefore: stale,
    newestUserAt: messages.findLastIndex(holdsUserWords),
    permanentTokens: system.reduce((sum, at) => sum + tokensAt(at), block ? scale.part(block) + 30 : 0),
    tokensOf,
  };
}
