import type { Frame } from "../transcript/frames.js";

export const MOST_PROTECTED_FRAMES = 8;

export interface Protected {
  readonly frame: Frame;
  readonly reason: string;
}

export interface Retention {
  /** Oldest first. */
  readonly tail: readonly Frame[];
  readonly protectedFrames: readonly Protected[];
  /** Protected, and folded all the same. */
  readonly misfits: readonly Protected[];
}

export interface RetentionInput {
  /** The frames that may be in the tail, oldest first. The last is kept whatever its size. */
  readonly recent: readonly Frame[];
  /** Kept whatever their size too, and paid for out of the allowance. */
  readonly required: readonly Protected[];
  /** Newest first. */
  readonly wanted: readonly Protected[];
  /** Tokens for the tail and the protected frames together. */
  readonly allowance: number;
  tokensOf(frame: Frame): number;
  /** Whether the provider accepts `frame` directly before `next`, once what lay between is gone. */
  canPrecede(frame: Frame, next: Frame): boolean;
}

/** Spends one allowance: first on the newest frames, without a gap, then on older frames worth keeping. */
export function retain({ recent, required, wanted, allowance, tokensOf, canPrecede }: RetentionInput): Retention {
  const paid = new Set(required.map(({ frame }) => frame));
  let left = allowance;
  for (const frame of paid) left -= tokensOf(frame);

  let start = recent.length;
  for (let frame = recent[start - 1]; frame; frame = recent[start - 1]) {
    const cost = paid.has(frame) ? 0 : tokensOf(frame);
    if (cost > left && start < recent.length) break;
    left -= cost;
    start--;
  }
  const tail = recent.slice(start);
  const inTail = new Set(tail);

  const kept: Protected[] = [];
  const misfits: Protected[] = [];
  for (const candidate of wanted) {
    const { frame, reason } = candidate;
    if (inTail.has(frame) || paid.has(frame)) continue;
    const next = kept.at(-1)?.frame ?? tail[0];
    const misfit = (why: string) => misfits.push({ frame, reason: `${reason}: ${why}` });
    if (kept.length === MOST_PROTECTED_FRAMES) misfit(`only ${MOST_PROTECTED_FRAMES} protected frames are kept`);
    else if (!next || tokensOf(frame) > left) misfit("protected, but it did not fit");
    else if (!canPrecede(frame, next)) misfit("protected, but it would break the provider's order of turns");
    else {
      left -= tokensOf(frame);
      kept.push(candidate);
    }
  }
  return { tail, protectedFrames: [...kept, ...required.filter(({ frame }) => !inTail.has(frame))], misfits };
}
