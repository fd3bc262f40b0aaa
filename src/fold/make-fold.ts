import { EMPTY_DIGEST } from "../digest/digest.js";
import { RECALL_LINE } from "../digest/note-syntax.js";
import { writeNote } from "../digest/write-note.js";
import { KeepfoldError } from "../error.js";
import { shedMedia, staleCitations } from "../plan/media.js";
import type { Protected } from "../plan/retain.js";
import type { Cut } from "../plan/shorten.js";
import { NO_SIZE } from "../tokens/meter.js";
import { wireBytes } from "../transcript/fingerprint.js";
import { startOf } from "../transcript/frames.js";
import { wrapAttachment } from "./apply.js";
import { withReferences } from "./cite.js";
import { type Basis, draft, type Space, wordsOf } from "./draft.js";
import { FOLD_VERSION, type Fold, inView, prefixOf, type Remark } from "./fold.js";
import { type Folded, fits, viewWith } from "./folded.js";
import type { Job } from "./job.js";
import { handleOf } from "./references.js";
import { type Survey, survey as surveyOf } from "./survey.js";
import { overBudget } from "./weigh.js";

const ATTEMPTS = 6;
/** The note's own message, and what joining it to another can add. */
const NOTE_FRAMING = 10;
/** What the line on recall and the references of the essentials add to a note. */
const CITING = 100;

/** Folds further than `previous` did. What it returns fits and is valid; otherwise it throws. */
export function makeFold(job: Job, basis: Basis): Folded {
  const { previous, attachments } = basis;
  const { scale, fixed, budget, trigger, aim, limits } = job;
  const survey = surveyOf(job, previous);
  const preamble = fixed.system + fixed.tools;
  const taken =
    preamble + survey.permanentTokens + scale.text(attachments.map(wrapAttachment).join("\n")) + NOTE_FRAMING;
  // Providers wrap system and tools in templates of their own, so some room is left unused.
  const margin = Math.max(0, Math.min(preamble / 12, (budget - taken) / 8));
  let room = budget - taken - margin;

  for (let attempt = 1; ; attempt++) {
    const target = Math.min(room, Math.max(trigger - taken - margin, trigger / 4) * aim);
    const folded = foldInto(job, survey, basis, { room, target });
    const { view, weight } = folded;
    const [fault] = view.faults;
    if (fault) {
      const at = (view.items[fault.at]?.sources[0] ?? 0) + job.transcript.lead.length;
      throw new KeepfoldError("INVALID_RESULT", `message ${at} has a fault that cannot be repaired: ${fault.kind}`);
    }
    if (fits(folded, budget)) return folded;
    if (attempt === ATTEMPTS || room <= 0) throw overBudget(job, view, weight);
    // Repairs add text that no plan foresees, and bytes can run out before tokens do.
    if (weight.tokens > budget) room -= (weight.tokens - budget) * 2 ** (attempt - 1);
    else
      room =
        (Math.min(room, weight.tokens - preamble) * Math.min(1, limits.maxBytes / weight.bytes)) / (1 + attempt / 4);
  }
}

/** Where only media breaks a limit, a fold that removes the oldest media and nothing else. */
export function shedOnly(job: Job, previous: Fold | undefined): Folded {
  const start = { covers: prefixOf([], 0), kept: [], remarks: [], cuts: [], note: "", pins: [], attachments: [] };
  const fold = { ...start, warnings: [], digest: EMPTY_DIGEST, ...previous };
  return viewWith(job, complete(job, surveyOf(job, previous), fold));
}

function foldInto(job: Job, survey: Survey, basis: Basis, space: Space): Folded {
  const { attachments } = basis;
  const { transcript, scale, pins } = job;
  const { messages } = transcript;
  const plan = draft(job, survey, basis, space);
  const [first] = plan.tail;
  const count = !plan.needsNote ? 0 : first ? startOf(first) : messages.length;
  const covered = (indexes: readonly number[], reason: string) =>
    indexes.flatMap((message) => (message < count ? { message, reason } : []));
  const remarksOn = (frames: readonly Protected[]): Remark[] =>
    frames.flatMap(({ frame, reason }) => covered(frame.members, reason));

  const bare = complete(job, survey, {
    covers: prefixOf(messages, count),
    kept: [...covered(survey.system, "system"), ...remarksOn(plan.protectedFrames)].sort(
      (a, b) => a.message - b.message,
    ),
    remarks: [...covered(survey.superseded, "superseded by a later system message"), ...remarksOn(plan.misfits)],
    cuts: plan.cuts,
    note: plan.needsNote ? "." : "",
    pins,
    attachments,
    warnings: plan.warnings,
    digest: plan.digest,
    ...(job.canRecall && { cited: job.needsHandle ? "by-handle" : true }),
  });
  const withoutNote = viewWith(job, bare);
  if (!plan.needsNote) return withoutNote;

  const kept = withoutNote.view.items.map(({ message }) => message);
  const attached = scale.text(attachments.map(wrapAttachment).join("\n"));
  const used =
    withoutNote.weight.tokens -
    job.fixed.system -
    job.fixed.tools -
    survey.permanentTokens -
    attached -
    NOTE_FRAMING +
    2;
  const share = plan.noteShare + (job.canRecall ? scale.ratio * CITING : 0);
  const budget = Math.floor(Math.min(space.room - used, Math.max(share, space.target - used)));
  const spec = {
    digest: plan.digest,
    pins,
    newestUserAt: survey.newestUserAt,
    keptText: wordsOf(kept),
    count: (text: string) =>
      text.length > 4000 ? scale.tokens({ ...NO_SIZE, text: scale.meter.text(text) }) : scale.text(text),
  };
  // A note may be inherited by any history that shares what it covers, so its handle opens no more than that.
  const handle = job.needsHandle && count > 0 ? handleOf(bare.covers.hash) : undefined;
  const cited = job.canRecall
    ? writeNote({ ...spec, digest: withReferences(plan.digest, messages), cited: true, handle }, budget)
    : undefined;
  // A note too small to say what references are for has none.
  const note = cited?.text.includes(RECALL_LINE) ? cited : writeNote(spec, budget);
  const warnings = [...plan.warnings, ...note.incomplete.map((what) => `the ${what} did not fit the note whole`)];
  return viewWith(job, { ...bare, note: note.text, warnings });
}

type Outline = Omit<Fold, "version" | "seen" | "staleBefore" | "compaction" | "cuts"> & { cuts: readonly Cut[] };

/** Adds what every fold needs, whatever it keeps: its place in the history, and the limits on media. */
function complete(job: Job, survey: Survey, outline: Outline): Fold {
  const { messages } = job.transcript;
  const kept = inView(outline, messages.length);
  const newest = survey.frames.at(-1);
  const newestFrom = newest ? startOf(newest) : messages.length;
  const untouchable = newest?.waiting || job.oversize === "refuse" ? newestFrom : messages.length;
  const bytes = kept.reduce((sum, at) => sum + wireBytes(job.transcript.raws[at]), job.fixed.bytes);
  const share = job.aim < 1 ? 0.5 : 0.98;
  const media = shedMedia(messages, { kept, newestFrom, share, limits: job.limits, bytes });
  const cuts = [...outline.cuts, ...media.filter(({ message }) => message < untouchable)];
  const unique = new Map(
    [...cuts, ...staleCitations(messages, kept, cuts)].map((cut) => [`${cut.message} ${cut.part}`, cut]),
  );
  return {
    ...outline,
    version: FOLD_VERSION,
    seen: prefixOf(messages, messages.length),
    staleBefore: survey.staleBefore,
    compaction: survey.compaction,
    cuts: Array.from(unique.values(), (cut) => ({ ...cut, hash: prefixOf(messages, cut.message + 1).hash })),
  };
}
