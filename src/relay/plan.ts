import type { Sent } from "../compactor/usage.js";
import type { Classified } from "../formats/classify-error.js";
import type { Usage } from "../formats/format.js";
import type { Reach } from "../recall/source.js";
import type { ExchangeRow } from "../store/proxy-schema.js";
import type { Attempt, Correction, Learned } from "./limits.js";
import type { Notice } from "./notice.js";
import type { Refusal } from "./refusal.js";
import type { Route } from "./route.js";

// What passes between the relay and the planner. It is all plain data, since they may run in different threads.

export interface Incoming {
  readonly route: Route;
  readonly body: Uint8Array;
  readonly encoding: string | undefined;
  readonly credential: string | undefined;
  /** Whose answers these are: what one provider teaches says nothing of another. */
  readonly upstream: string;
}

export type Exchange = Omit<
  ExchangeRow,
  "key" | "run" | "status" | `${"prompt" | "output" | `cache_${string}`}_tokens`
>;

/** What the books need to know of a request once its answer has ended. */
export interface Ticket {
  readonly attempt: Attempt;
  readonly exchange: Exchange;
  /** The session that the previous request was filed under, if that has changed. */
  readonly earlierSession: string | undefined;
  readonly sent: Sent;
  readonly reach: Reach | undefined;
  readonly limitsKey: string;
  /** Its server may cut a long prompt short without a word, and nothing else would explain a low count. */
  readonly mayBeCut: boolean;
}

export interface Plan {
  /** What to send in place of the request, uncompressed. */
  readonly body?: Uint8Array | undefined;
  readonly refusal?: Refusal | undefined;
  /** Absent where the request was not read as a history. */
  readonly ticket?: Ticket | undefined;
  readonly notices: readonly Notice[];
}

/** What an answer said, as far as it got. */
export interface Heard {
  readonly status: number;
  readonly usage: Usage;
  readonly error: Classified | undefined;
}

export interface Ending extends Heard {
  readonly learned: Learned | undefined;
}

export interface Desk {
  plan(incoming: Incoming, correction?: Correction): Promise<Plan>;
  /** Never rejects, and nothing waits for it. */
  file(ticket: Ticket, ending: Ending): void;
  log(notice: Notice): void;
}
