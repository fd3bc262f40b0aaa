import { KeepfoldError } from "../error.js";
import { brokenLimit } from "../plan/evaluate.js";
import { fingerprint } from "../transcript/fingerprint.js";
import type { Layout, View } from "./apply.js";
import type { Job } from "./job.js";

export interface Weight {
  readonly tokens: number;
  readonly bytes: number;
  /** The limit on bytes or images that is broken, in words. */
  readonly overLimit: string | undefined;
}

/** The request as it came. Past the budget, `tokens` is only a lower bound. */
export function weighRecord({ transcript: { messages }, scale, fixed, budget, limits }: Job): Weight {
  const preamble = fixed.system + fixed.tools;
  const bytes = messages.reduce((sum, message) => sum + message.bytes, fixed.bytes);
  const tokens = preamble + scale.atLeast(messages, budget - preamble);
  return { tokens, bytes, overLimit: brokenLimit(messages, bytes, limits) };
}

const ITEM_BYTES = 1000;

/** Recounts what would be sent, trusting nothing that the plan predicted. */
export function weighView({ transcript, scale, fixed, limits }: Job, fold: Layout, { items }: View): Weight {
  const messages = items.map(({ message }) => message);
  const tokens = messages.reduce((sum, message) => sum + scale.message(message), fixed.system + fixed.tools);
  // Serialising is slow, so it is done only where a generous bound does not settle the question.
  let bytes = [fold.note, ...fold.attachments].reduce((sum, text) => sum + 6 * text.length, fixed.bytes);
  for (const { sources } of items) for (const at of sources) bytes += transcript.messages[at]?.bytes ?? 0;
  if (bytes + ITEM_BYTES * items.length > limits.maxBytes) {
    bytes = items.reduce((sum, { raw }) => sum + fingerprint(raw, "").bytes, fixed.bytes);
  }
  return { tokens, bytes, overLimit: brokenLimit(messages, bytes, limits) };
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
