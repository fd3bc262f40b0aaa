import { once } from "node:events";
import { messageOf } from "../error.js";
import { asObject, asString } from "../transcript/json.js";
import { type FoldInput, foldedEvent, type MemoryCompactor } from "./compactor.js";
import type { Env } from "./env.js";
import type { MemoryFold } from "./memory.js";

export class RunFailure extends Error {
  constructor(
    readonly reason:
      | "unknown-compactor"
      | "invocation"
      | "timeout"
      | "no-fold"
      | "empty"
      | "over-cap"
      | "nothing-to-fold",
    message: string,
  ) {
    super(message);
  }
}

const MOST_STATE_CHARACTERS = 4_000_000;

/** Calls a compactor and checks what it gives. Anything short of a usable fold is a `RunFailure`. */
export async function invoke(env: Env, key: string, input: FoldInput, lost: AbortSignal): Promise<MemoryFold> {
  const compactor = env.registry.get(key);
  if (!compactor) throw new RunFailure("unknown-compactor", `no compactor is registered as ${JSON.stringify(key)}`);
  const { timeoutMs } = env.settings;
  const controller = new AbortController();
  const stop = () => controller.abort();
  const timer = setTimeout(stop, timeoutMs);
  lost.addEventListener("abort", stop);
  // Raced, since a compactor may ignore its signal.
  const stopped = once(controller.signal, "abort").then(() => undefined);
  try {
    const event = await Promise.race([stopped, readFold(compactor, input, controller.signal)]);
    if (!event) throw new RunFailure("timeout", `no fold within ${timeoutMs} ms`);
    const text = event.fold_text.toWellFormed();
    if (!text.trim()) throw new RunFailure("empty", "the fold is empty");
    // The compactor's own count may be missing, or another tokenizer's.
    const tokens = env.count(text);
    if (tokens > input.capTokens)
      throw new RunFailure("over-cap", `the fold has ${tokens} tokens, over the cap of ${input.capTokens}`);
    if ((JSON.stringify(event.digest_state)?.length ?? 0) > MOST_STATE_CHARACTERS) {
      throw new RunFailure("over-cap", `the fold's state is over ${MOST_STATE_CHARACTERS} characters`);
    }
    return { text, tokens, state: event.digest_state };
  } catch (error) {
    throw error instanceof RunFailure ? error : new RunFailure("invocation", messageOf(error));
  } finally {
    clearTimeout(timer);
    stop();
  }
}

async function readFold(compactor: MemoryCompactor, input: FoldInput, signal: AbortSignal) {
  for await (const event of compactor(input, { signal })) {
    const { type, message } = asObject(event);
    if (signal.aborted) return undefined;
    if (type === "error") throw new RunFailure("invocation", asString(message) || "the compactor reported an error");
    if (type !== "memory.folded") continue;
    const parsed = foldedEvent.safeParse(event);
    if (parsed.success) return parsed.data;
    throw new RunFailure("invocation", `memory.folded has a malformed ${parsed.error.issues[0]?.path.join(".")}`);
  }
  throw new RunFailure("no-fold", "the stream ended without memory.folded");
}
