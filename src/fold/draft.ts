import { absorb } from "../digest/absorb.js";
import { type Digest, EMPTY_DIGEST } from "../digest/digest.js";
import { type ModelSummary, withSummary } from "../digest/model-summary.js";
import { budgetForEssentials, type NoteSpec, smallestNote, writeNote } from "../digest/write-note.js";
import { canPrecede } from "../plan/protection.js";
import { type Protected, type Retention, retain } from "../plan/retain.js";
import { type Cut, Shortener } from "../plan/shorten.js";
import { type Frame, startOf } from "../transcript/frames.js";
import { allParts, type Message } from "../transcript/message.js";
import { type Fold, inView } from "./fold.js";
import type { Job } from "./job.js";
import type { Survey } from "./survey.js";

/** Tokens for the note and the frames together: the most they may take, and what they should. */
export interface Space {
  readonly room: number;
  readonly target: number;
}

/** What a fold starts from, beside the history. */
export interface Basis {
  readonly previous: Fold | undefined;
  readonly attachments: readonly string[];
  readonly summary?: ModelSummary | undefined;
}

/** What stays and what goes, before the note is written. */
export interface Draft extends Retention {
  readonly cuts: readonly Cut[];
  readonly digest: Digest;
  /** The note's reserved share. It also gets whatever the frames leave of the target. */
  readonly noteShare: number;
  readonly needsNote: boolean;
  readonly warnings: readonly string[];
}

const NOTE_SHARE = 0.5;
/** In a small context the note is worth more than one more step of the tail, so it starts from this. */
const SMALL_NOTE = { tokens: 5200, share: 0.9 };
/** Of the room, what whole essentials must leave to the newest frame. */
const NEWEST_SHARE = 0.12;
/** Of the room, what essentials may fill in a loop, where a full context would have to fold again at once. */
const ESSENTIALS_IN_LOOP = 0.75;
const CHARACTERS_PER_NOTE_TOKEN = 6;
const LEAST_CAPACITY = 60_000;

export const noteShareOf = (target: number): number =>
  Math.max(target * NOTE_SHARE, Math.min(SMALL_NOTE.tokens, target * SMALL_NOTE.share));

/** Decides what a fold keeps. When too little fits, older frames give way, then the newest one's content, then itself. */
export function draft(job: Job, survey: Survey, { previous, summary }: Basis, { room, target }: Space): Draft {
  const { transcript, scale, pins } = job;
  const { messages, format } = transcript;
  const { tokensOf, newestUserAt } = survey;
  const sum = (frames: readonly Frame[]) => frames.reduce((total, frame) => total + tokensOf(frame), 0);

  const pinned = scale.text(smallestNote({ digest: EMPTY_DIGEST, pins, newestUserAt }));
  let noteShare = pinned + noteShareOf(Math.max(0, target - pinned));
  const ceiling = tailCeiling(job, previous, target - noteShare);

  let digest = previous?.digest ?? EMPTY_DIGEST;
  if (summary) digest = withSummary(digest, summary);
  let remaining = survey.frames;
  const misfits: Protected[] = [];
  // A note may depend only on what its fold covers, so the tail does not reach back into the summary.
  const recent = survey.recent.filter(
    (frame) => startOf(frame) >= (summary?.through ?? 0) || frame === survey.recent.at(-1),
  );
  let plan: Retention = { tail: recent, protectedFrames: [], misfits };

  /** Plans again among the frames not yet folded, and reads those that now go into the digest. */
  function replan(candidates: readonly Frame[], required: readonly Protected[], allowance: number): void {
    const left = new Set(remaining);
    plan = retain({
      recent: candidates,
      required: required.filter(({ frame }) => left.has(frame)),
      wanted: survey.wanted.filter(({ frame }) => left.has(frame)),
      allowance,
      tokensOf,
      canPrecede: (frame, next) => canPrecede(frame, next, messages, format.rules),
    });
    misfits.push(...plan.misfits);
    const kept = new Set(keptFrames(plan));
    digest = absorb(
      digest,
      remaining.filter((frame) => !kept.has(frame)),
      {
        messages,
        roleOf: job.protection.roleOf,
        capacity: Math.max(LEAST_CAPACITY, (target * CHARACTERS_PER_NOTE_TOKEN) / scale.ratio),
        misfits: new Set(plan.misfits.slice(0, 8).map(({ frame }) => frame)),
      },
    );
    remaining = remaining.filter((frame) => kept.has(frame));
  }

  const spec = (): NoteSpec => ({ digest, pins, newestUserAt, keptText: "", count: scale.text });
  const needsNote = () => pins.length > 0 || Boolean(previous?.note) || remaining.length < survey.frames.length;
  const newest = survey.recent.at(-1);
  const essentialsLimit =
    room * (job.aim < 1 ? ESSENTIALS_IN_LOOP : 1) - Math.min(sum(newest ? [newest] : []), room * NEWEST_SHARE);

  // The task, the newest request and standing instructions are found only by folding, and may need a larger share.
  let essential = 0;
  for (let round = 0; round === 0 || (essential > noteShare && round < 3); round++) {
    noteShare = Math.max(noteShare, essential);
    replan(plan.tail, survey.declaring, Math.min(ceiling, target - noteShare));
    essential = budgetForEssentials(spec(), essentialsLimit);
  }

  const warnings: string[] = [];
  const finish = (cuts: readonly Cut[]): Draft => ({
    ...plan,
    misfits,
    cuts,
    digest,
    noteShare,
    needsNote: needsNote(),
    warnings,
  });
  for (;;) {
    const frames = keptFrames(plan);
    if (frames.length === 0 || sum(frames) <= room - noteShare) return finish([]);
    // The larger share of a small note is taken from older frames, and is no reason to cut the newest.
    if (sum(frames) <= room - Math.max(essential, pinned + (target - pinned) * NOTE_SHARE)) return finish([]);
    const wanted = needsNote() ? writeNote(spec(), noteShare).tokens : 0;
    const least = needsNote() ? scale.text(smallestNote(spec())) : 0;
    const alterable = frames.filter((frame) => !frame.waiting && job.oversize === "shorten");
    const shortener = new Shortener(
      alterable.flatMap(({ members }) => members),
      messages,
      scale,
      sum(frames),
    );
    shortener.shorten("output", room - wanted);
    shortener.shorten("agent", room - wanted);
    // The user's newest words outrank the note, so they are cut only where no note leaves them room.
    if (shortener.tokens > room - least) shortener.shorten("user", room - wanted);
    if (shortener.tokens <= room - least) return finish(shortener.cuts);

    if (plan.protectedFrames.length > 0) {
      warnings.push("frames that declare tools did not fit and were folded: the agent has to load those tools again");
      replan(plan.tail.slice(-1), [], 0);
    } else if (plan.tail.length > 1) replan(plan.tail.slice(-1), [], 0);
    else if (alterable.length > 0) {
      warnings.push("the newest frame could not be shortened enough and was folded");
      replan([], [], 0);
    } else return finish([]);
  }
}

export const keptFrames = ({ tail, protectedFrames }: Retention): Frame[] => [
  ...protectedFrames.map(({ frame }) => frame),
  ...tail,
];

/** `keepTailRatio` of the history now in view, counted only as far as it can matter. */
function tailCeiling(
  { transcript: { messages }, scale, keepTailRatio }: Job,
  previous: Fold | undefined,
  most: number,
) {
  if (keepTailRatio === 0) return 0;
  const visible = inView(previous, messages.length).flatMap((at) => messages[at] ?? []);
  const history = visible.filter(({ role }) => role !== "system");
  if (keepTailRatio * scale.total(history, 0).tokens > 3 * most) return most;
  return Math.floor(keepTailRatio * scale.atLeast(history, most / keepTailRatio));
}

/** The words of these messages, for the note not to repeat. */
export const wordsOf = (messages: readonly Message[]): string =>
  messages
    .flatMap(allParts)
    .map((part) => (part.kind === "text" ? part.text : part.kind === "call" ? part.text.replace(/\\[nt]/g, " ") : ""))
    .join("\n");
