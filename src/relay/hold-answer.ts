import { type AnswerHead, AnswerReader } from "./answer-reader.js";
import type { Heard } from "./plan.js";
import type { Api } from "./route.js";

export interface Answer extends AnswerHead {
  readonly body: AsyncIterable<Uint8Array>;
  /** Hangs up on the provider. */
  cancel(): void;
}

export interface Held {
  /** The error that the answer opens with. */
  readonly error: Heard["error"];
  /** Every byte of the answer, each as it comes. `onEnd` is called however it ends. */
  release(onEnd: (heard: Heard) => void): AsyncGenerator<Uint8Array, void>;
}

const MOST_HELD_BYTES = 2_000_000;

/** Reads an answer until it shows whether the request was accepted, and for no longer than `patience` milliseconds. */
export async function holdAnswer(api: Api, answer: Answer, patience: number): Promise<Held> {
  const reader = new AnswerReader(api, answer);
  const source = answer.body[Symbol.asyncIterator]();
  const read = async () => {
    const step = await source.next();
    await (step.done ? reader.end() : reader.feed(step.value));
    return step.done ? undefined : step.value;
  };

  const held: Uint8Array[] = [];
  let next = read();
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<undefined>((resolve) => (timer = setTimeout(() => resolve(undefined), patience)));
  // A break in the answer is the client's to see, after the bytes that came before it.
  const caught = () => next.catch(() => undefined);
  for (let bytes = 0, isOpen = !reader.hasBegun; isOpen; ) {
    const chunk = await Promise.race([caught(), late]);
    if (!chunk) break;
    bytes += chunk.length;
    held.push(chunk);
    isOpen = !reader.hasBegun && !reader.error && bytes < MOST_HELD_BYTES;
    next = read();
  }
  clearTimeout(timer);
  void caught();

  return {
    error: reader.hasBegun ? undefined : reader.error,
    async *release(onEnd) {
      try {
        yield* held.splice(0);
        for (let chunk = await next; chunk; chunk = await read()) yield chunk;
      } finally {
        answer.cancel();
        const { status, usage, error } = reader;
        onEnd({ status, usage, error });
      }
    },
  };
}
