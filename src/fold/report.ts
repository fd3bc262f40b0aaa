import type { FaultKind } from "../formats/check.js";
import type { FormatName } from "../formats/format.js";
import type { Transcript } from "../formats/read-transcript.js";
import type { Count } from "../tokens/scale.js";
import type { Role } from "../transcript/message.js";
import type { Folded } from "./folded.js";
import type { Job } from "./job.js";

export type Outcome =
  /** No fold was needed, and none exists: the request is the caller's own object. */
  | "untouched"
  | "folded"
  /** An earlier fold was applied, so the prefix is as it was. */
  | "reused"
  /** Past the threshold but within the budget, and folding would free too little. */
  | "nothing-to-fold"
  /** The provider holds the history, so there is none here to fold. */
  | "held-by-provider";

export interface MessageFate {
  /** Position in the caller's list. */
  readonly index: number;
  readonly role: Role;
  readonly fate: "kept" | "shortened" | "folded";
  readonly reason: string;
}

interface Spend {
  readonly calls: number;
  readonly inputTokens: number;
  readonly outputTokens: number;
}

/** What became of the model's summary at this fold. Without one, the digest stands alone. */
export type SummaryReport =
  /** `unknownNames` occur nowhere in the history, so the model may have made them up. */
  | ({ readonly status: "used"; readonly unknownNames: readonly string[] } & Spend)
  | ({ readonly status: "failed"; readonly reason: string; readonly detail: string } & Spend)
  | { readonly status: "skipped"; readonly detail: string };

export interface Report {
  readonly outcome: Outcome;
  readonly format: FormatName;
  readonly model: string | undefined;
  readonly budget: number;
  /** The window that the budget was derived from, where the caller gave none. */
  readonly window: number | undefined;
  readonly before: Count;
  readonly after: Count;
  /** What `after` is made of. Attachments and framing are counted with the messages. */
  readonly parts: { readonly system: number; readonly tools: number; readonly note: number; readonly messages: number };
  /** One for each message that came in. */
  readonly messages: readonly MessageFate[];
  /** Faults that the history arrived with, and that the request no longer has. */
  readonly repairs: readonly { readonly index: number; readonly fault: FaultKind }[];
  /** Present on a new fold, where a summarizer is configured. */
  readonly summary: SummaryReport | undefined;
  /** Whatever had to give way. */
  readonly warnings: readonly string[];
}

type Heading = Pick<Report, "outcome" | "model" | "window" | "summary">;

export function reportOn(job: Job, folded: Folded | undefined, heading: Heading): Report {
  const { transcript, scale, fixed, budget } = job;
  const { lead, messages, format } = transcript;
  const preamble = fixed.system + fixed.tools;
  const before = scale.total(messages, preamble);
  const sent = folded?.view.items.map(({ message }) => message);
  const after = sent ? scale.total(sent, preamble) : before;
  const note = folded ? scale.tokens({ text: scale.meter.text(folded.fold.note), other: 0, guessed: false }) : 0;
  let fates: MessageFate[] | undefined;
  const allFates = () => {
    fates ??= fatesOf(transcript, folded);
    return fates;
  };
  const hasStrangers = folded && messages.some(({ foreign }) => foreign);
  const strangers = hasStrangers
    ? allFates().filter(({ index, fate }) => fate === "folded" && messages[index - lead.length]?.foreign)
    : [];
  return {
    outcome: heading.outcome,
    model: heading.model,
    window: heading.window,
    summary: heading.summary,
    format: format.name,
    budget,
    before,
    after,
    parts: {
      system: fixed.system,
      tools: fixed.tools,
      note,
      messages: after.tokens - preamble - note,
    },
    // Made when asked for: most requests of a loop are never looked at this closely.
    get messages() {
      return allFates();
    },
    repairs: folded?.view.repairs.map(({ at, fault }) => ({ index: lead.length + at, fault })) ?? [],
    warnings: [
      ...(folded?.fold.warnings ?? []),
      ...strangers
        .slice(0, 3)
        .map(({ index }) => `message ${index} has a role that no provider knows, and was read as output`),
    ],
  };
}

function fatesOf({ lead, messages }: Transcript, folded: Folded | undefined): MessageFate[] {
  const fateAt = folded ? fatesIn(folded) : () => ({ fate: "kept", reason: "no fold" }) as const;
  const fates: MessageFate[] = lead.map(({ role }, index) => ({ index, role, fate: "kept", reason: "system" }));
  for (const { role } of messages) {
    const { fate, reason } = fateAt(fates.length - lead.length);
    fates.push({ index: fates.length, role, fate, reason });
  }
  return fates;
}

/** Repairs that take something out of the message they mend. */
const LOSSY: readonly FaultKind[] = ["orphaned-result", "split-character"];

function fatesIn({ fold, view }: Folded): (at: number) => Pick<MessageFate, "fate" | "reason"> {
  const sent = new Set<number>();
  for (const { sources } of view.items) for (const at of sources) sent.add(at);
  const reasons = new Map([...fold.remarks, ...fold.kept].map(({ message, reason }) => [message, reason]));
  const repaired = new Map(view.repairs.map(({ at, fault }) => [at, fault]));
  return (at) => {
    const fault = repaired.get(at);
    const change =
      view.changes.get(at) ?? (fault && (LOSSY.includes(fault) || !sent.has(at)) ? `repaired: ${fault}` : undefined);
    const covered = at < fold.covers.count;
    if (!sent.has(at)) return { fate: "folded", reason: change ?? reasons.get(at) ?? "older than the tail" };
    if (change) return { fate: "shortened", reason: change };
    if (covered && !reasons.has(at))
      return { fate: "shortened", reason: "only the provider's compaction block is kept" };
    return { fate: "kept", reason: reasons.get(at) ?? "tail" };
  };
}
