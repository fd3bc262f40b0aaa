import type { Result } from "../compactor/engine.js";
import type { Message } from "../transcript/message.js";

export type PolicyName = "none" | "window" | "masking" | "keepfold";

export interface Sent {
  /** A message that has not changed since the last request is the same object, which is how the cache knows it. */
  readonly messages: readonly Message[];
  /** The policy removed something that the last request still had. */
  readonly folded: boolean;
  /** Where the policy is keepfold. */
  readonly result?: Result<unknown>;
}

export interface Refusal {
  readonly refusal: string;
}

/** What to send for the first `end` messages of a session. It is called once for each request, in order. */
export type Policy = (end: number) => Sent | Refusal | Promise<Sent | Refusal>;
