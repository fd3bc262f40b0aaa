import { framesOf, startOf } from "../transcript/frames.js";
import type { Message, Part } from "../transcript/message.js";
import { pairCalls } from "../transcript/pairing.js";
import type { Policy } from "./policy.js";
import type { Session } from "./session.js";

const MASK: Part = { kind: "text", text: "[old output removed]", block: [] };
const UNMASKED_FRAMES = 3;

export const none =
  ({ transcript }: Session): Policy =>
  (end) => ({ messages: transcript.messages.slice(0, end), folded: false });

/** Drops the oldest frames until the rest fits. The first user message and system messages stay. */
export const slidingWindow = (session: Session, budget: number): Policy => trimming(session, budget, false);

/**
 * Masks all older tool results at once when the budget is reached, which spares the cache as one at a time would not.
 * Where that frees too little, it slides as well.
 */
export const masking = (session: Session, budget: number): Policy => trimming(session, budget, true);

function trimming({ transcript, scale, preamble }: Session, budget: number, masks: boolean): Policy {
  const { format, messages } = transcript;
  const pairing = pairCalls(messages, format.rules.responseSpansMessages === true);
  // A system message belongs to no frame, so the first frame is stretched over any that precede it.
  const starts = [0, ...framesOf(messages, pairing).slice(1).map(startOf)];
  const task = messages.findIndex(({ role }) => role === "user");
  const current: Message[] = [...messages];
  const carried: Message[] = [];
  let tokens = preamble;
  let counted = 0;
  // Frames in the history so far, and how many of the oldest are masked and dropped.
  let [frames, masked, dropped] = [0, 0, 0];

  const membersOf = (frame: number) => {
    const start = starts[frame] ?? 0;
    return current.slice(start, starts[frame + 1]).map((message, offset) => ({ message, at: start + offset }));
  };

  function mask(frame: number): void {
    for (const { message, at } of membersOf(frame)) {
      const parts = message.parts.map((part) => (part.kind === "result" ? { ...part, content: [MASK] } : part));
      const shorter = { ...message, parts };
      const gain = scale.message(message) - scale.message(shorter);
      if (gain <= 0) continue;
      current[at] = shorter;
      tokens -= gain;
    }
  }

  function drop(frame: number): void {
    for (const { message, at } of membersOf(frame)) {
      if (at === task || message.role === "system") carried.push(message);
      else tokens -= scale.message(message);
    }
  }

  return (end) => {
    for (const message of messages.slice(counted, end)) tokens += scale.message(message);
    counted = end;
    while ((starts[frames] ?? end) < end) frames++;
    const before = tokens;
    if (masks && tokens > budget) {
      for (masked = Math.max(masked, dropped); masked < frames - UNMASKED_FRAMES; masked++) mask(masked);
    }
    while (tokens > budget && dropped < frames - 1) drop(dropped++);
    if (tokens > budget) return { refusal: "the first message and the newest step alone are over the budget" };
    return { messages: [...carried, ...current.slice(starts[dropped], end)], folded: tokens < before };
  };
}
