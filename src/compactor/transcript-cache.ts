import { LRUCache } from "lru-cache";
import type { Format } from "../formats/format.js";
import { type Recorded, readTranscript, type Transcript } from "../formats/read-transcript.js";
import { fingerprint } from "../transcript/fingerprint.js";
import type { JsonObject } from "../transcript/json.js";

interface Known {
  readonly messages: readonly Recorded[];
  /** Copies of the wire messages, to notice one that the caller has since edited in place. */
  readonly copies: readonly unknown[];
  readonly bytes: number;
}

/** How many conversations that open with the same message are remembered at once. */
const MOST_ALIKE = 256;
const MESSAGE_OVERHEAD = 600;

/** Reads a history at the cost of its new messages, by comparing the rest with what was read before. */
export class TranscriptCache {
  readonly #byOpening: LRUCache<string, Known[]>;

  constructor(private readonly maxBytes: number) {
    // A history past the limit is kept all the same, alone: it shares its text with the caller, and has most to gain.
    this.#byOpening = new LRUCache({
      maxSize: maxBytes,
      sizeCalculation: (alike) => Math.min(maxBytes, sizeOf(alike)),
    });
  }

  read(format: Format, list: readonly unknown[]): Transcript {
    let key = "";
    let alike: Known[] = [];
    let best: Known | undefined;
    let shared = 0;
    const reused = new Set<number>();
    const transcript = readTranscript(format, list, (raws) => {
      key = format.name + fingerprint(raws[0], "").hash;
      alike = this.#byOpening.get(key) ?? [];
      for (const known of alike) {
        const length = sharedLength(known, raws);
        if (!best || length > shared) [best, shared] = [known, length];
      }
      return (at, previousHash) => {
        if (at < shared) return best?.messages[at];
        // Past a message that only had its cache marker moved, the readings hold again.
        const holds = at > shared && best?.messages[at - 1]?.hash === previousHash && isSame(best.copies[at], raws[at]);
        if (holds) reused.add(at);
        return holds ? best?.messages[at] : undefined;
      };
    });

    const { messages, raws } = transcript;
    const copies = raws.map((raw, at) => (at < shared || reused.has(at) ? best?.copies[at] : copy(raw)));
    const bytes = messages.reduce((sum, message) => sum + 3 * message.length + MESSAGE_OVERHEAD, 1);
    // A history that grew replaces its shorter self. One that parted from it early is another conversation.
    const grew = best && messages[best.messages.length - 1]?.hash === best.messages.at(-1)?.hash;
    const outdated = grew || (shared > 4 && shared >= (best?.messages.length ?? 0) - 3) ? best : undefined;
    const next = [{ messages, copies, bytes }, ...alike.filter((known) => known !== outdated)].slice(0, MOST_ALIKE);
    while (next.length > 1 && sizeOf(next) > this.maxBytes) next.pop();
    this.#byOpening.set(key, next);
    return transcript;
  }
}

const sizeOf = (alike: Known[]) => alike.reduce((sum, { bytes }) => sum + bytes, 0);

function sharedLength({ copies }: Known, raws: readonly unknown[]): number {
  let length = 0;
  while (length < copies.length && isSame(copies[length], raws[length])) length++;
  return length;
}

/** An object's keys and values in turn, which is quicker to compare against than another object. */
class Fields {
  constructor(readonly entries: readonly unknown[]) {}
}

const isLeaf = (value: object) =>
  value instanceof URL || value instanceof Date || value instanceof ArrayBuffer || ArrayBuffer.isView(value);

/** Copies the structure and shares the strings, so that comparing an unchanged string costs nothing. */
function copy(value: unknown): unknown {
  if (typeof value !== "object" || value === null || isLeaf(value)) return value;
  if (Array.isArray(value)) return value.map(copy);
  return new Fields(Object.entries(value).flatMap(([key, item]) => [key, copy(item)]));
}

function isSame(known: unknown, value: unknown): boolean {
  if (typeof known !== "object" || typeof value !== "object" || value === null) return known === value;
  if (Array.isArray(known)) {
    if (!Array.isArray(value) || known.length !== value.length) return false;
    for (let at = 0; at < known.length; at++) if (!isSame(known[at], value[at])) return false;
    return true;
  }
  if (!(known instanceof Fields) || Array.isArray(value)) return known === value;
  const { entries } = known;
  let at = 0;
  for (const key in value)
    if (entries[at++] !== key || !isSame(entries[at++], (value as JsonObject)[key])) return false;
  return at === entries.length;
}
