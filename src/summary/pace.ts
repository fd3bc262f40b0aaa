import { setImmediate } from "node:timers/promises";

const SLICE_MS = 10;

export type Pace = () => Promise<void>;

/** Awaited inside a long loop, the result lets other work run now and then, and throws once `signal` is aborted. */
export function pacer(signal: AbortSignal): Pace {
  let since = performance.now();
  return async () => {
    if (performance.now() - since > SLICE_MS) {
      await setImmediate();
      since = performance.now();
    }
    signal.throwIfAborted();
  };
}
