import { KeepfoldError, messageOf } from "../error.js";

/** Gives a driver's error a code of ours. */
export const coded = <Value>(work: () => Promise<Value>): Promise<Value> =>
  work().catch((cause: unknown) => {
    if (cause instanceof KeepfoldError) throw cause;
    throw new KeepfoldError("UNAVAILABLE", `cannot use the store: ${messageOf(cause)}`, { cause });
  });
