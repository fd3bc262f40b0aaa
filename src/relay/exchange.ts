import type { Run } from "../compactor/engine.js";
import { OPENING, openingOf } from "../recall/skeleton.js";
import { addKinds } from "../tokens/kinds.js";
import { segmentsOf } from "../transcript/client-text.js";
import { clip } from "../transcript/cut-text.js";
import { type Message, textOf } from "../transcript/message.js";
import type { Ticket } from "./plan.js";

const ID_LENGTH = 16;
const TITLE_LENGTH = 100;

function titleOf(messages: readonly Message[]): string | null {
  const segments = messages.flatMap(({ role, parts }) => (role === "user" ? segmentsOf(textOf(parts)) : []));
  const words = segments.find(({ origin }) => origin === "user")?.text.trim();
  return words ? JSON.stringify(clip(words, TITLE_LENGTH)) : null;
}

interface Kept {
  readonly keepsText: boolean;
  readonly summarizer: string | undefined;
}

/** A request as the journal has it. */
export function exchangeOf(run: Run<unknown>, kept: Kept): Pick<Ticket, "exchange" | "earlierSession"> {
  const { job, view, result, failure } = run;
  const { report, fold } = result;
  const { messages } = job.transcript;
  const sessionAt = (count: number) => openingOf(messages, count).slice(0, ID_LENGTH);
  // The previous request ended where the model's latest response begins.
  let previous = messages.findLastIndex(({ role }) => role === "assistant");
  while (messages[previous - 1]?.role === "assistant") previous--;
  const isOpening = previous < OPENING;

  const { system, tools, note } = report.parts;
  const kinds = addKinds({ system, "tool declarations": tools, note }, failure ? [] : view, job.scale);
  if (kinds.user) kinds.user = Math.max(0, kinds.user - note);
  const isNew = report.outcome === "folded";
  return {
    earlierSession: isOpening && previous > 0 ? sessionAt(previous) : undefined,
    exchange: {
      session: sessionAt(messages.length),
      at: Date.now(),
      format: report.format,
      model: JSON.stringify(report.model ?? null),
      outcome: report.outcome,
      budget: report.budget,
      messages: job.transcript.lead.length + messages.length,
      tokens_before: report.before.tokens,
      tokens_after: report.after.tokens,
      fold_hash: fold?.seen.hash ?? null,
      title: kept.keepsText && (isOpening || isNew) ? titleOf(messages.slice(0, OPENING)) : null,
      kinds: JSON.stringify(kinds),
      report: isNew ? JSON.stringify({ ...report, summarizer: kept.summarizer }) : null,
    },
  };
}
