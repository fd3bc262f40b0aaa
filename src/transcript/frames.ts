import type { Message } from "./message.js";
import type { Pair, Pairing } from "./pairing.js";

/** The smallest run of messages that stays or goes together: a response with its results, or a lone message. */
export interface Frame {
  /** Message indexes. System messages belong to no frame, since they outlive every fold. */
  readonly members: readonly number[];
  readonly pairs: readonly Pair[];
  readonly waiting: boolean;
}

export function framesOf(messages: readonly Message[], { pairs, reach }: Pairing): Frame[] {
  const frames: { members: number[]; pairs: Pair[]; waiting: boolean }[] = [];
  let end = -1;
  let next = 0;
  for (const [at, { role }] of messages.entries()) {
    if (role === "system") continue;
    let frame = frames.at(-1);
    // A stray result rides with the frame before it, so that no cut leaves it at the start.
    if (!frame || (at > end && role !== "tool")) {
      frame = { members: [], pairs: [], waiting: false };
      frames.push(frame);
    }
    frame.members.push(at);
    end = Math.max(end, reach[at] ?? at);
    for (let pair = pairs[next]; pair && pair.at <= at; pair = pairs[++next]) {
      frame.pairs.push(pair);
      frame.waiting ||= pair.waiting === true;
    }
  }
  return frames;
}

export const startOf = (frame: Frame): number => frame.members[0] ?? 0;
export const endOf = (frame: Frame): number => frame.members.at(-1) ?? 0;
