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
    if (!frame || (at > end && role !== "tool" && !continues(frame, at, messages))) {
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

const MOST_INTERLEAVED = 16;

/**
 * Some clients put each output straight after its call, so that one response looks like several.
 * A call that may be the sequel of earlier reasoning stays with it.
 */
function continues({ members, pairs }: Frame, at: number, messages: readonly Message[]): boolean {
  const [first] = messages[at]?.parts ?? [];
  if (first?.kind !== "call" || !first.tied || pairs.length >= MOST_INTERLEAVED) return false;
  const alternates = pairs.every((pair) => pair.result?.at === pair.at + 1);
  return (
    alternates &&
    members.at(-1) === at - 1 &&
    pairs.length > 0 &&
    messages[members[0] ?? 0]?.parts[0]?.kind === "reasoning"
  );
}

export const startOf = (frame: Frame): number => frame.members[0] ?? 0;
export const endOf = (frame: Frame): number => frame.members.at(-1) ?? 0;
