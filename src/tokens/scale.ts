import type { Message, Part } from "../transcript/message.js";
import { type Meter, NO_SIZE, type Size } from "./meter.js";

/** `exact`: the model's own tokenizer. `estimated`: a safe ratio to another. `calibrated`: a ratio from reported usage. */
export type Precision = "exact" | "estimated" | "calibrated";

export interface Count {
  readonly tokens: number;
  readonly precision: Precision;
}

/** A meter's sizes in the provider's tokens, at the ratio that holds for one request. */
export class Scale {
  constructor(
    readonly meter: Meter,
    readonly ratio: number,
    readonly precision: Precision,
  ) {}

  tokens({ text, other }: Size): number {
    return Math.ceil(text * this.ratio) + other;
  }

  readonly text = (text: string): number => Math.ceil(this.meter.count(text) * this.ratio);
  readonly part = (part: Part): number => this.tokens(this.meter.part(part));
  readonly message = (message: Message): number => this.tokens(this.meter.message(message));

  /** Counts newest first and stops once past `enough`, so a long history costs no more than a short one. */
  atLeast(messages: readonly Message[], enough: number): number {
    let total = 0;
    for (let at = messages.length - 1; at >= 0 && total <= enough; at--) total += this.message(messages[at] as Message);
    return total;
  }

  /** The total. Messages that nothing had reason to count are counted now if they are few, and sampled if not. */
  total(messages: readonly Message[], preamble: number): Count {
    const { meter } = this;
    const unknown = messages.filter((message) => !meter.measured(message) && !meter.sampled(message));
    if (unknown.length > 0) meter.sample(unknown);
    let tokens = preamble;
    let exact = true;
    for (const message of messages) {
      const size = meter.measured(message);
      tokens += this.tokens(size ?? meter.sampled(message) ?? NO_SIZE);
      exact &&= size !== undefined && !size.guessed;
    }
    return { tokens, precision: exact || this.precision !== "exact" ? this.precision : "estimated" };
  }
}
