import { LRUCache } from "lru-cache";
import type { Size } from "./meter.js";

const READINGS = 4;
const HEADROOM = 1.03;
/** No tokenizer is this much thriftier than ours: a server that reports less has cut the prompt short. */
const LOWEST_RATIO = 0.75;
/** More than this is the sum of several passes, as when the provider ran tools of its own. */
const HIGHEST_RATIO = 4;
/** With more media than this to each token of text, a small error in its price would pass for a large one in the ratio. */
const MOST_MEDIA = 0.5;

export const isComparable = (sent: Size): boolean => !sent.guessed || sent.other <= sent.text * MOST_MEDIA;

interface Reading {
  readonly text: number;
  readonly ratio: number;
}

/** Learns, from reported usage, how many of the provider's tokens there are to one that keepfold counts. */
export class Calibration {
  readonly #readings = new LRUCache<string, Reading[]>({ max: 10_000 });

  /** Files a reading under each key. Returns false, and learns nothing, where it cannot be trusted. */
  record(keys: readonly string[], sent: Size, reported: number): boolean {
    const ratio = (reported - sent.other) / sent.text;
    if (!(ratio >= LOWEST_RATIO && ratio <= HIGHEST_RATIO)) return false;
    for (const key of keys) {
      this.#readings.set(key, [...(this.#readings.get(key) ?? []), { text: sent.text, ratio }].slice(-READINGS));
    }
    return true;
  }

  /** The ratio under the first key that has readings. */
  ratio(keys: readonly string[]): number | undefined {
    for (const key of keys) {
      const readings = this.#readings.get(key);
      if (!readings) continue;
      // A provider's fixed overhead looms large in a small request, so small ones give way to large ones.
      const largest = Math.max(...readings.map(({ text }) => text));
      return HEADROOM * Math.max(...readings.map(({ text, ratio }) => (text * 2 >= largest ? ratio : 0)));
    }
    return undefined;
  }
}
