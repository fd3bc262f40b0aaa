import type { Message, Part } from "../transcript/message.js";
import type { Scale } from "./scale.js";

export type Kind =
  | "system"
  | "tool declarations"
  | "note"
  | "user"
  | "assistant"
  | "reasoning"
  | "tool calls"
  | "tool results"
  | "media";

/** Tokens by what they hold. */
export type Kinds = Partial<Record<Kind, number>>;

const OF_PART: Partial<Record<Part["kind"], Kind>> = {
  call: "tool calls",
  result: "tool results",
  reasoning: "reasoning",
  media: "media",
};

/** Adds the messages' tokens to `kinds`, so that the sum grows by exactly their size. */
export function addKinds(kinds: Kinds, messages: readonly Message[], scale: Scale): Kinds {
  for (const message of messages) {
    const own = message.role === "tool" ? "user" : message.role;
    let largest = { kind: own as Kind, tokens: 0 };
    let rest = scale.message(message);
    for (const part of message.parts) {
      const kind = OF_PART[part.kind] ?? own;
      const tokens = message.parts.length === 1 ? rest : scale.part(part);
      kinds[kind] = (kinds[kind] ?? 0) + tokens;
      rest -= tokens;
      if (tokens > largest.tokens) largest = { kind, tokens };
    }
    // Framing and rounding go with the largest part.
    kinds[largest.kind] = (kinds[largest.kind] ?? 0) + rest;
  }
  return kinds;
}
