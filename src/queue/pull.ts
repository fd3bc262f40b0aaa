import { setImmediate } from "node:timers/promises";
import { pause, RETRY_MS } from "./consumers.js";

export interface Delivery {
  readonly json: string;
  remove(): Promise<unknown>;
}

interface PullOptions {
  /** Takes at most `most` messages. When there are none it waits a while before it says so. */
  readonly receive: (most: number, signal: AbortSignal) => Promise<Delivery[]>;
  readonly handle: (body: unknown) => Promise<void>;
  readonly concurrency: number;
  readonly signal: AbortSignal;
  readonly onError: (error: unknown) => void;
}

/** Consumes a queue that has to be asked. It takes only what it can start at once, leaving the rest to other workers. */
export async function pull({ receive, handle, concurrency, signal, onError }: PullOptions): Promise<void> {
  const busy = new Set<Promise<unknown>>();
  const deliver = async ({ json, remove }: Delivery) => {
    try {
      await handle(parse(json));
    } catch (error) {
      onError(error);
    }
    await remove().catch(onError);
  };

  while (!signal.aborted) {
    try {
      for (const delivery of await receive(concurrency - busy.size, signal)) {
        const done: Promise<unknown> = deliver(delivery).finally(() => busy.delete(done));
        busy.add(done);
      }
    } catch (error) {
      if (!signal.aborted) onError(error);
      await pause(RETRY_MS, signal);
    }
    if (busy.size >= concurrency) await Promise.race(busy);
    // SQLite answers synchronously, so a backlog would otherwise starve timers and sockets.
    await setImmediate();
  }
  await Promise.all(busy);
}

// The parser's own error quotes the text, which must stay out of the logs.
function parse(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    throw new Error("dropped a message that is not JSON");
  }
}
