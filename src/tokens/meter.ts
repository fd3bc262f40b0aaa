import { LRUCache } from "lru-cache";
import type { MediaPart, Message, Part } from "../transcript/message.js";
import type { ModelProfile } from "./model-profile.js";
import type { CountTokens } from "./tokenizer.js";

/** A size before scaling: text in the counter's tokens, the rest in the provider's. */
export interface Size {
  readonly text: number;
  readonly other: number;
  /** Holds media or sealed data, whose price is a guess under any tokenizer. */
  readonly guessed: boolean;
}

const MESSAGE_FRAMING = 4;
const CALL_FRAMING = 6;
/** A referenced image may be of any size, so it is priced as a large one. */
const UNKNOWN_SIZE = { width: 2048, height: 2048 };
const SLICES = 120;
const SLICE = 200;
const CACHED_CHARACTERS = 4_000_000;

export const addSizes = (a: Size, b: Size): Size => ({
  text: a.text + b.text,
  other: a.other + b.other,
  guessed: a.guessed || b.guessed,
});

export const NO_SIZE: Size = { text: 0, other: 0, guessed: false };

/** Measures messages for one model and remembers what it has measured. */
export class Meter {
  readonly #messages = new WeakMap<Message, Size>();
  readonly #sampled = new WeakMap<Message, Size>();
  readonly #texts = new LRUCache<string, number>({
    maxSize: CACHED_CHARACTERS,
    sizeCalculation: (_, text) => text.length + 64,
  });

  constructor(
    readonly profile: ModelProfile,
    readonly count: CountTokens,
  ) {}

  /** Counts text that is likely to come again. */
  readonly text = (text: string): number => {
    let tokens = this.#texts.get(text);
    if (tokens === undefined) {
      tokens = this.count(text);
      this.#texts.set(text, tokens);
    }
    return tokens;
  };

  measured(message: Message): Size | undefined {
    return this.#messages.get(message);
  }

  message(message: Message): Size {
    let size = this.#messages.get(message);
    if (!size) {
      size = this.#sizeOf(message, this.text);
      this.#messages.set(message, size);
    }
    return size;
  }

  sampled(message: Message): Size | undefined {
    return this.#sampled.get(message);
  }

  /** Sizes messages at a bounded cost, by the tokens that a character takes in slices spread evenly over them. */
  sample(messages: readonly Message[]): void {
    const texts: string[] = [];
    for (const message of messages) this.#sizeOf(message, (text) => texts.push(text));
    const stride = texts.reduce((sum, { length }) => sum + length, 0) / SLICES;
    if (stride <= SLICE * 4) {
      for (const message of messages) this.message(message);
      return;
    }
    let rate = 0;
    let next = stride / 2;
    for (const text of texts) {
      for (; next < text.length; next += stride) {
        const from = Math.max(0, Math.min(next, text.length - SLICE));
        const slice = text.slice(from, from + SLICE);
        rate += this.count(slice) / slice.length / SLICES;
      }
      next -= text.length;
    }
    for (const message of messages)
      this.#sampled.set(
        message,
        this.#sizeOf(message, (text) => text.length * rate),
      );
  }

  #sizeOf(message: Message, count: CountTokens): Size {
    const framing: Size = { ...NO_SIZE, other: MESSAGE_FRAMING };
    return message.parts.reduce((size, part) => addSizes(size, this.part(part, count)), framing);
  }

  part(part: Part, count = this.text): Size {
    switch (part.kind) {
      case "text":
        return { text: count(part.text), other: 1, guessed: false };
      case "call":
        return { text: count(part.name) + count(part.text), other: CALL_FRAMING, guessed: false };
      case "approval":
        return { ...NO_SIZE, other: CALL_FRAMING };
      case "result":
        return part.content.reduce((size, inner) => addSizes(size, this.part(inner, count)), { ...NO_SIZE, other: 3 });
      case "media":
        return { text: 0, other: this.#price(part), guessed: true };
      case "reasoning": {
        // The signature seals the whole reasoning, of which the visible text is all, a summary or nothing.
        const [visible, hidden] = [count(part.text), sealedTokens(part.sealed - 500)];
        return { text: Math.max(visible, hidden), other: 1, guessed: hidden > visible };
      }
      case "opaque":
        return { text: count(part.text) + sealedTokens(part.sealed ?? 0), other: 1, guessed: Boolean(part.sealed) };
    }
  }

  #price({ medium, bytes, size = UNKNOWN_SIZE, pages, detail = "" }: MediaPart): number {
    const { imagePrice, pagePrice } = this.profile;
    switch (medium) {
      case "image":
        return imagePrice(size.width, size.height, detail);
      // A PDF that hides its pages in compressed streams is judged by its bytes.
      case "pdf":
        return pagePrice * (pages ?? (bytes ? Math.ceil(bytes / 50_000) : 5));
      // About 32 tokens a second of audio at 64 kbit/s, and 300 a second of video at 1 Mbit/s.
      case "audio":
        return Math.ceil(bytes / 250) || 2000;
      case "video":
        return Math.ceil(bytes / 400) || 18_000;
      case "file":
        return Math.ceil(bytes / 3) || 5000;
    }
  }
}

/** Base64 holds three bytes in four characters, and a token is about four bytes. */
const sealedTokens = (characters: number): number => Math.max(0, Math.ceil((characters * 3) / 16));

/** A count that reads no vocabulary. Bytes, unlike characters, keep it fair to Chinese and Japanese. */
export const roughCount: CountTokens = (text) => Math.ceil(Buffer.byteLength(text) / 3.7);
