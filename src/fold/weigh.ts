import { KeepfoldError } from "../error.js";
import { brokenLimit } from "../plan/evaluate.js";
import { wireBytes } from "../transcript/fingerprint.js";
import type { Message } from "../transcript/message.js";
import type { Layout, View } from "./apply.js";
import type { Job } from "./job.js";

export interface Weight {
  readonly tokens: number;
  readonly bytes: number;
  /** The limit on bytes or images that is broken, in words. */
  readonly overLimit: string | undefined;
}

/** The request as it came. Past the budget, `tokens` is only a lower bound and nothing else is looked at. */
export function weighRecord(job: Job): Weight {
  const { messages, raws } = job.transcript;
  const preamble = job.fixed.system + job.fixed.tools;
  const tokens = preamble + job.scale.atLeast(messages, job.budget - preamble);
  if (tokens > job.budget) return { tokens, bytes: 0, overLimit: undefined };
  const length = messages.reduce((sum, message) => sum + message.length, 0);
  return { tokens, ...checkLimits(job, messages, raws, length) };
}

const ITEM_LENGTH = 500;

/** Recounts what would be sent, trusting nothing that the plan predicted. */
export function weighView(job: Job, fold: Layout, { items }: View): Weight {
  const { transcript, scale, fixed } = job;
  const messages = items.map(({ message }) => message);
  const tokens = messages.reduce((sum, message) => sum + scale.message(message), fixed.system + fixed.tools);
  let length = [fold.note, ...fold.attachments].reduce((sum, text) => sum + text.length, ITEM_LENGTH * items.length);
  for (const { sources } of items) for (const at of sources) length += transcript.messages[at]?.length ?? 0;
  return {
    tokens,
    ...checkLimits(
      job,
      messages,
      items.map(({ raw }) => raw),
      length,
    ),
  };
}

const knownBytes = new WeakMap<Message, number>();

/** Serialising is slow, so it is done only where the most that `length` characters could take is too much. */
function checkLimits({ fixed, limits }: Job, messages: readonly Message[], raws: readonly unknown[], length: number) {
  let bytes = fixed.bytes + 6 * length;
  if (bytes > limits.maxBytes) {
    bytes = fixed.bytes;
    for (const [at, message] of messages.entries()) {
      const own = knownBytes.get(message) ?? wireBytes(raws[at]);
      knownBytes.set(message, own);
      bytes += own;
    }
  }
  return { bytes, overLimit: brokenLimit(messages, bytes, limits) };
}

const ADDED = "note and attachments";

/** The refusal for a view that does not fit, naming what fills it. */
export function overBudget(job: Job, view: View, { tokens, overLimit }: Weight): KeepfoldError {
  const { scale, fixed, budget, transcript, pins } = job;
  if (tokens <= budget) return new KeepfoldError("OVER_BUDGET", `${overLimit}, and the rest may not be cut`);
  const fill = new Map([
    ["system", fixed.system],
    ["tools", fixed.tools],
  ]);
  const add = (what: string, more: number) => fill.set(what, (fill.get(what) ?? 0) + more);
  for (const { message, sources } of view.items) {
    const at = sources.at(-1);
    const size = scale.message(message);
    // The note and attachments may be joined to a message, which is not to blame for them.
    const own = Math.min(
      size,
      scale.atLeast(
        sources.flatMap((source) => transcript.messages[source] ?? []),
        size,
      ),
    );
    if (message.role === "system") add("system", own);
    else if (at !== undefined) add(`message ${at + transcript.lead.length} (${message.role})`, own);
    add(ADDED, size - own);
  }
  const pinned = Math.min(scale.text(pins.join("\n")), fill.get(ADDED) ?? 0);
  add("pins", pinned);
  add(ADDED, -pinned);
  const largest = [...fill].filter(([, size]) => size > 0).sort((a, b) => b[1] - a[1]);
  const listed = largest.slice(0, 5).map(([what, size]) => `${what} ${size}`);
  return new KeepfoldError(
    "OVER_BUDGET",
    `what may not be cut takes ${tokens} tokens, over the budget of ${budget}: ${listed.join(", ")}`,
  );
}
