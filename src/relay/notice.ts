import { LRUCache } from "lru-cache";
import { describeError } from "../describe-error.js";

/** A line for the log. It never holds a request's text or a credential. */
export interface Notice {
  readonly level: "debug" | "info" | "warn" | "error";
  readonly message: string;
  readonly fields?: object;
  /** Worth saying only the first time. */
  readonly once?: boolean;
}

export const failed = (error: unknown, sequel: string): Notice => ({
  level: "error",
  message: `keepfold failed, ${sequel}`,
  fields: { error: describeError(error) },
});

export function sayingOnce(say: (notice: Notice) => void): (notice: Notice) => void {
  const said = new LRUCache<string, true>({ max: 1000 });
  return (notice) => {
    if (notice.once && said.has(notice.message)) return;
    if (notice.once) said.set(notice.message, true);
    say(notice);
  };
}
