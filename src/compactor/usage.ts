import { LRUCache } from "lru-cache";
import { FORMATS } from "../formats/detect.js";
import { isComparable, type Reading, readingOf, withReading } from "../tokens/calibration.js";
import type { Size } from "../tokens/meter.js";
import { asObject } from "../transcript/json.js";

/** A request that was handed out, as `observe` needs to know it. */
export interface Sent {
  /** Where its reading is filed: under its conversation, then under its model. */
  readonly keys: readonly [conversation: string, model: string];
  /** Undefined where reported usage cannot be compared with the count. */
  readonly size: Size | undefined;
}

export type Observation =
  | { readonly used: true; readonly promptTokens: number }
  | { readonly used: false; readonly reason: "no-usage" | "unknown-request" | "not-comparable" | "implausible" };

/** Ties each reported usage to the request that it measured, and calibrates on it. */
export class UsageLedger {
  readonly #readings = new LRUCache<string, Reading[]>({ max: 10_000 });
  readonly #byRequest = new WeakMap<object, Sent>();
  #latest: Sent | undefined;
  #unanswered = 0;
  /** The unanswered requests belong to more than one conversation. */
  #mixed = false;

  readings([conversation, model]: Sent["keys"]): Reading[] | undefined {
    return this.#readings.get(conversation) ?? this.#readings.get(model);
  }

  sent(request: object, sent: Sent): void {
    this.#byRequest.set(request, sent);
    if (this.#unanswered > 0 && this.#latest?.keys[0] !== sent.keys[0]) this.#mixed = true;
    this.#unanswered = this.#mixed ? this.#unanswered + 1 : 1;
    this.#latest = sent;
  }

  observe(response: unknown, request?: object): Observation {
    const usages = FORMATS.map((format) => format.usage(asObject(response)));
    const promptTokens = usages.find(({ prompt }) => prompt)?.prompt;
    if (!promptTokens) return { used: false, reason: "no-usage" };
    const sent = request ? this.#byRequest.get(request) : this.#mixed ? undefined : this.#latest;
    this.#unanswered = Math.max(0, this.#unanswered - 1);
    if (this.#mixed && this.#unanswered === 0) [this.#mixed, this.#latest] = [false, undefined];
    if (!sent) return { used: false, reason: "unknown-request" };
    if (!sent.size || !isComparable(sent.size) || usages.some(({ isSum }) => isSum))
      return { used: false, reason: "not-comparable" };
    const reading = readingOf(sent.size, promptTokens);
    if (!reading) return { used: false, reason: "implausible" };
    for (const key of sent.keys) this.#readings.set(key, withReading(this.#readings.get(key), reading));
    return { used: true, promptTokens };
  }
}
