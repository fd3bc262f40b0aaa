import { setTimeout } from "node:timers/promises";
import type { Consumer } from "./queue.js";

/** The wait before a queue that could not be reached is tried again. */
export const RETRY_MS = 1000;

/** Waits, unless or until the signal fires. */
export const pause = (ms: number, signal: AbortSignal): Promise<void> =>
  setTimeout(ms, undefined, { signal }).catch(() => undefined);

/** A queue's running consumers, so that closing the queue can stop them. */
export class Consumers {
  readonly #running = new Set<Consumer>();

  /** `loop` runs until its signal fires, then finishes the work that it has. It does not reject. */
  start(loop: (signal: AbortSignal) => Promise<void>): Consumer {
    const stopping = new AbortController();
    const ended = loop(stopping.signal).finally(() => this.#running.delete(consumer));
    const consumer: Consumer = {
      stop: () => {
        stopping.abort();
        return ended;
      },
    };
    this.#running.add(consumer);
    return consumer;
  }

  async stop(): Promise<void> {
    await Promise.all([...this.#running].map((consumer) => consumer.stop()));
  }
}
