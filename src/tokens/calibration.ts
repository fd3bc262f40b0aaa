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

/** How many of the provider's tokens there were to one that keepfold counted, in a request with so much text. */
export interface Reading {
  readonly text: number;
  readonly ratio: number;
}

/** Undefined where the reported size cannot be trusted. */
export function readingOf(sent: Size, reported: number): Reading | undefined {
  const ratio = (reported - sent.other) / sent.text;
  return ratio >= LOWEST_RATIO && ratio <= HIGHEST_RATIO ? { text: sent.text, ratio } : undefined;
}

export const withReading = (earlier: readonly Reading[] = [], reading: Reading): Reading[] =>
  [...earlier, reading].slice(-READINGS);

export function ratioOf(readings: readonly Reading[]): number {
  // A provider's fixed overhead looms large in a small request, so small ones give way to large ones.
  const largest = Math.max(...readings.map(({ text }) => text));
  return HEADROOM * Math.max(...readings.map(({ text, ratio }) => (text * 2 >= largest ? ratio : 0)));
}
