import { clip } from "../transcript/cut-text.js";
import type { Digest, Entry } from "./digest.js";
import { essentialsOf } from "./essentials.js";
import { listNames } from "./name-list.js";
import { bodyOf, CLOSE, handleLine, lineOf, OPEN, PREFACE, RECALL_LINE, remarksOn } from "./note-syntax.js";
import { rank } from "./rank.js";
import { FIRM_SCORE } from "./rules.js";
import { Selection } from "./selection.js";

export interface NoteSpec {
  readonly digest: Digest;
  readonly pins: readonly string[];
  /** Index of the newest message that the user wrote, folded or not. */
  readonly newestUserAt: number;
  /** The text that stays in the context, which the note need not repeat. */
  readonly keptText: string;
  readonly count: (text: string) => number;
  /** Whether to tell the agent that it can recall the originals. */
  readonly cited?: boolean;
  /** What the agent has to give the tool for that, if anything. */
  readonly handle?: string | undefined;
}

export interface Note {
  readonly text: string;
  readonly tokens: number;
  /** What should have gone in whole and did not fit. */
  readonly incomplete: readonly (
    | "task"
    | "newest user message"
    | "standing instructions"
    | "user's rules"
    | "summary"
  )[];
}

const NAME_SHARE = 0.385;
const STORY_TOKENS = 3000;
const MOST_NAME_TOKENS = 4000;
/** The least of a request that is still worth having. */
const STUB_BYTES = 100;
/** About where the user's messages and the openings of the replies to them rank. */
const TURN_SCORE = 4.2;
const SEARCHED = 50_000;
const PREFACE_FROM = 300;
const SMALL_NOTE = 10_000;

/** What whole essentials must leave for the story of the work. */
const digestReserve = (budget: number) => Math.min(800, budget / 5);

const whole = (entry: Entry) =>
  lineOf(
    entry,
    bodyOf(entry, () => true),
    remarksOn(entry, entry),
  );
const stubOf = (text: string) => clip(text, new TextEncoder().encodeInto(text, new Uint8Array(STUB_BYTES)).read);
const frame = (lines: readonly string[]) => [OPEN, ...lines, CLOSE].join("\n");

function pinLines({ digest, pins }: Pick<NoteSpec, "digest" | "pins">): string[] {
  const earlier = digest.entries.flatMap((entry) => (entry.voice === "pin" ? bodyOf(entry, () => true) : []));
  return [...new Set([...earlier, ...pins])].map((pin) => lineOf({ voice: "pin" }, pin));
}

/** The smallest note there can be: the pins, and the opening words of the task and the newest request. */
export function smallestNote(spec: Pick<NoteSpec, "digest" | "pins" | "newestUserAt">): string {
  const { task, latest } = essentialsOf(spec.digest, spec.newestUserAt);
  const stubs = [...new Set([task, latest])].flatMap((entry) =>
    entry ? lineOf(entry, stubOf(bodyOf(entry, () => true)), remarksOn(entry, latest)) : [],
  );
  return frame([...pinLines(spec), ...stubs]);
}

/** The budget at which a note holds whole as many of its essentials as `limit` allows. */
export function budgetForEssentials(spec: Omit<NoteSpec, "keptText">, limit: number): number {
  let needed = spec.count(frame([PREFACE, ...pinLines(spec)])) + 40;
  for (const entry of essentialsOf(spec.digest, spec.newestUserAt).all) {
    const more = needed + spec.count(whole(entry)) + 1;
    if (more <= limit - digestReserve(limit)) needed = more;
  }
  return Math.min(limit, Math.ceil(needed + Math.min(800, needed / 4)));
}

/** Writes the best note that fits the budget, or the smallest one where none does. */
export function writeNote(spec: NoteSpec, budget: number): Note {
  const { digest, count } = spec;
  const { task, latest, all } = essentialsOf(digest, spec.newestUserAt);
  const preface = spec.cited ? [PREFACE, RECALL_LINE, ...(spec.handle ? [handleLine(spec.handle)] : [])] : [PREFACE];
  const opening = [...(budget >= PREFACE_FROM ? preface : []), ...pinLines(spec)];
  const ranked = rank(digest);
  const selection = new Selection(digest, ranked, count, count(frame(opening)));
  for (const entry of all) selection.takeWhole(entry, count(whole(entry)) + 1, budget - digestReserve(budget));
  for (const entry of [latest, task]) if (entry?.pieces[0]) selection.take(entry, entry.pieces[0], Infinity);
  // After pasted text, the request itself comes last.
  for (const entry of [latest, task])
    for (const piece of entry?.pieces.slice(-1) ?? []) if (entry) selection.take(entry, piece, budget);

  // Past the first few thousand tokens the story is mostly told, and names are the better buy.
  const forNames = budget * NAME_SHARE + Math.max(0, budget - STORY_TOKENS) * 0.25;
  const nameShare = Math.min(MOST_NAME_TOKENS, forNames, (budget - selection.tokens) * NAME_SHARE * 1.5);
  // Where the conversation itself is long, its turns come before the rarer names.
  selection.takeBest(budget - nameShare * 0.5, TURN_SCORE);
  selection.takeBest(budget - nameShare);
  const story = frame([...opening, ...selection.lines(latest)]);
  // Pieces are priced a little above their price together, and a small note cannot spare the difference.
  if (budget < SMALL_NOTE) selection.tokens = count(story);
  // Of a large context only so much is searched: a name listed twice costs little there.
  const shown = `${story.slice(-SEARCHED)}\n${spec.keptText.slice(-SEARCHED)}`;
  const names = listNames(digest.names, shown, Math.min(nameShare, budget - selection.tokens), count);
  selection.tokens += count(names.join("\n")) + 1;
  selection.takeBest(budget);

  for (;;) {
    const text = frame([...opening, ...selection.lines(latest), ...names]);
    const tokens = count(text);
    const lacksRule = ranked.some(({ piece, score }) => score >= FIRM_SCORE && !selection.has(piece));
    if (tokens <= budget) return { text, tokens, incomplete: incompleteIn(text, spec, lacksRule) };
    if (!selection.giveBack((tokens - budget) * 1.1) && names.splice(0).length === 0) break;
  }
  const text = smallestNote(spec);
  return { text, tokens: spec.count(text), incomplete: incompleteIn(text, spec, false) };
}

function incompleteIn(text: string, { digest, newestUserAt }: NoteSpec, lacksRule: boolean): Note["incomplete"] {
  const { task, latest, standing, summary } = essentialsOf(digest, newestUserAt);
  const isCut = (entry: Entry | undefined) =>
    entry !== undefined && (entry.pieces.some((piece) => !piece.text) || !text.includes(bodyOf(entry, () => true)));
  const cut = {
    task: isCut(task),
    "newest user message": isCut(latest),
    "standing instructions": standing.some(isCut),
    "user's rules": lacksRule,
    summary: isCut(summary),
  };
  return (Object.keys(cut) as Note["incomplete"]).filter((what) => cut[what]);
}
