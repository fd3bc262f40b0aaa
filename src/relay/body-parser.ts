import { LRUCache } from "lru-cache";
import { asObject } from "../transcript/json.js";
import { parseShielded } from "../transcript/long-numbers.js";

/** The start of a body, up to where one of its messages begins. */
interface Known {
  readonly bytes: Buffer;
  readonly listKey: string;
  /** Just after the history's opening bracket. */
  readonly listAt: number;
  readonly messages: readonly unknown[];
}

/** The newest messages are left out, since clients move cache markers among them. */
const UNSETTLED = 4;
const WORTH_KEEPING = 32_000;
const MOST_BODIES = 1000;
/** Holds the place of the known messages. */
const PLACEHOLDER = "null,";

/** A client sends its whole history again and again, so only what is new is parsed. The value is that of `JSON.parse`. */
export class BodyParser {
  readonly #known: LRUCache<Known, Known>;

  constructor(maxBytes: number) {
    // The bytes, and the messages parsed from them.
    this.#known = new LRUCache({
      max: MOST_BODIES,
      maxSize: maxBytes,
      sizeCalculation: ({ bytes }) => Math.min(maxBytes, 3 * bytes.length),
    });
  }

  /** Values are shared between the results, and must not be changed. Long numbers are shielded. */
  parse(body: Uint8Array, listKey: string): unknown {
    const bytes = Buffer.from(body.buffer, body.byteOffset, body.length);
    const known = this.#known.find((each) => each.listKey === listKey && startsWith(bytes, each.bytes));
    const text = known
      ? textOf(bytes.subarray(0, known.listAt)) + PLACEHOLDER + bytes.toString("utf8", known.bytes.length)
      : textOf(bytes);
    const value = parseShielded(text);
    const fresh = asObject(value)[listKey];
    if (!Array.isArray(fresh) || bytes.length < WORTH_KEEPING) return value;

    const starts = messageStarts(bytes, listKey, known?.bytes.length);
    // With its key twice in the body, the list that was parsed is not the one that was found.
    if (!starts) return known ? parseShielded(textOf(bytes)) : value;
    const messages = known ? known.messages.concat(fresh.slice(1)) : fresh;
    const [listAt = 0] = known ? [known.listAt] : starts;
    const end = starts.at(-UNSETTLED) ?? 0;
    if (end - listAt >= WORTH_KEEPING) {
      const next = { bytes: bytes.subarray(0, end), listKey, listAt, messages: messages.slice(0, -UNSETTLED) };
      if (known) this.#known.delete(known);
      this.#known.set(next, next);
    }
    return known ? { ...asObject(value), [listKey]: messages } : value;
  }
}

const textOf = (bytes: Uint8Array) => new TextDecoder().decode(bytes);

function startsWith(bytes: Buffer, start: Buffer): boolean {
  const { length } = start;
  const isSameFrom = (from: number) => bytes.compare(start, from, length, from, length) === 0;
  // Conversations that begin alike differ at their ends.
  return bytes.length > length && isSameFrom(length - 256) && isSameFrom(0);
}

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [34, 92, 44, 91, 93, 123, 125];

/**
 * Where the history's messages begin in a valid JSON object, from its start or from one such place on.
 * Undefined unless there is exactly one history.
 */
function messageStarts(bytes: Buffer, listKey: string, from = 0): number[] | undefined {
  const starts = from ? [from] : [];
  let [depth, isInList] = from ? [2, true] : [0, false];
  let [stringAt, stringEnd] = [0, 0];
  for (let at = from; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      stringAt = at;
      for (at++; bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
      stringEnd = at + 1;
    } else if (byte === OPEN_LIST && ++depth === 2) {
      if (JSON.parse(bytes.toString("utf8", stringAt, stringEnd)) !== listKey) continue;
      if (starts.length > 0) return undefined;
      isInList = true;
      starts.push(at + 1);
    } else if (byte === OPEN_OBJECT) depth++;
    else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) isInList = --depth > 1 && isInList;
    else if (byte === COMMA && depth === 2 && isInList) starts.push(at + 1);
  }
  return starts;
}
