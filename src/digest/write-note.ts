import { clip } from "../transcript/cut-text.js";
import { type Digest, type Entry, isVerbatim, type Piece } from "./digest.js";
import { essentialsOf } from "./essentials.js";
import { listNames } from "./name-list.js";
import { bodyOf, CLOSE, lineOf, OPEN, PREFACE, spell } from "./note-syntax.js";
import { type Candidate, RULE_SCORE, rank } from "./rank.js";

export interface NoteSpec {
  readonly digest: Digest;
  readonly pins: readonly string[];
  /** Index of the newest message that the user wrote, folded or not. */
  readonly newestUserAt: number;
  /** The text that stays in the context, which the note need not repeat. */
  readonly keptText: string;
  readonly count: (text: string) => number;
}

export interface Note {
  readonly text: string;
  readonly tokens: number;
  /** What should have gone in whole and did not fit. */
  readonly incomplete: readonly ("task" | "newest user message" | "standing instructions")[];
}

const NAME_SHARE = 0.27;
const MOST_NAME_TOKENS = 5000;
/** The least of a request that is still worth having. */
const STUB_CHARACTERS = 120;
const PREFACE_FROM = 300;

/** What whole essentials must leave for the story of the work. */
const digestReserve = (budget: number) => Math.min(800, budget / 5);

const whole = (entry: Entry) =>
  lineOf(
    entry,
    bodyOf(entry, () => true),
    true,
  );
const frame = (lines: readonly string[]) => [OPEN, ...lines, CLOSE].join("\n");

function pinLines({ digest, pins }: Pick<NoteSpec, "digest" | "pins">): string[] {
  const earlier = digest.entries.flatMap((entry) => (entry.voice === "pin" ? bodyOf(entry, () => true) : []));
  return [...new Set([...earlier, ...pins])].map((pin) => lineOf({ voice: "pin" }, pin));
}

/** The smallest note there can be: the pins, and the opening words of the task and the newest request. */
export function smallestNote(spec: Pick<NoteSpec, "digest" | "pins" | "newestUserAt">): string {
  const { task, latest } = essentialsOf(spec.digest, spec.newestUserAt);
  const stubs = [...new Set([task, latest])].flatMap((entry) =>
    entry
      ? lineOf(
          entry,
          clip(
            bodyOf(entry, () => true),
            STUB_CHARACTERS,
          ),
          entry === latest,
        )
      : [],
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
  const ranked = rank(spec.digest);
  // Pieces are priced one by one, which is close to the price of the whole but can fall short of it.
  for (let allowed = budget, attempt = 0; allowed > 0 && attempt < 5; attempt++) {
    const note = compose(spec, ranked, allowed);
    if (note.tokens <= budget) return note;
    allowed -= (note.tokens - budget) * (attempt + 1) + 2;
  }
  const text = smallestNote(spec);
  return { text, tokens: spec.count(text), incomplete: incompleteIn(text, spec) };
}

function compose(spec: NoteSpec, ranked: readonly Candidate[], budget: number): Note {
  const { digest, count } = spec;
  const { task, latest, all } = essentialsOf(digest, spec.newestUserAt);
  const opening = [...(budget >= PREFACE_FROM ? [PREFACE] : []), ...pinLines(spec)];
  const selection = new Selection(count, count(frame(opening)));
  for (const entry of all) selection.takeWhole(entry, count(whole(entry)) + 1, budget - digestReserve(budget));
  for (const entry of [latest, task]) if (entry?.pieces[0]) selection.take(entry, entry.pieces[0], Infinity);

  const nameBudget = Math.min(MOST_NAME_TOKENS, budget * NAME_SHARE, (budget - selection.tokens) / 2);
  selection.takeBest(ranked, budget - nameBudget);
  const shown = `${selection.lines(digest, latest).join("\n")}\n${spec.keptText}`;
  const names = listNames(digest.names, shown, Math.min(MOST_NAME_TOKENS, budget - selection.tokens), count);
  selection.takeBest(ranked, budget - names.tokens);

  const text = frame([...opening, ...selection.lines(digest, latest), ...names.lines]);
  return { text, tokens: count(text), incomplete: incompleteIn(text, spec) };
}

function incompleteIn(text: string, { digest, newestUserAt }: NoteSpec): Note["incomplete"] {
  const { task, latest, standing } = essentialsOf(digest, newestUserAt);
  const isCut = (entry: Entry | undefined) =>
    entry !== undefined && (entry.pieces.some((piece) => !piece.text) || !text.includes(bodyOf(entry, () => true)));
  const cut = {
    task: isCut(task),
    "newest user message": isCut(latest),
    "standing instructions": standing.some(isCut),
  };
  return (Object.keys(cut) as Note["incomplete"]).filter((what) => cut[what]);
}

/** The pieces chosen so far, and what they cost. */
class Selection {
  readonly #pieces = new Set<Piece>();
  readonly #entries = new Set<Entry>();
  readonly #said = new Set<string>();

  constructor(
    private readonly count: (text: string) => number,
    public tokens: number,
  ) {}

  takeWhole(entry: Entry, cost: number, limit: number): void {
    if (this.tokens + cost > limit) return;
    this.tokens += cost;
    this.#entries.add(entry);
    for (const piece of entry.pieces) this.#pieces.add(piece);
  }

  take(entry: Entry, piece: Piece, limit: number): boolean {
    if (this.#pieces.has(piece)) return true;
    const isNew = !this.#entries.has(entry);
    // Output means nothing without its call.
    const call = isNew && entry.voice === "tool" && entry.pieces[0] !== piece ? entry.pieces[0] : undefined;
    const text = spell(entry.voice, (call?.text ?? "") + piece.text);
    const cost = this.count(isNew ? lineOf(entry, text) : text) + (isNew && isVerbatim(entry.voice) ? 4 : 1);
    if (this.tokens + cost > limit) return false;
    this.tokens += cost;
    this.#entries.add(entry);
    this.#pieces.add(piece);
    if (call) this.#pieces.add(call);
    return true;
  }

  takeBest(ranked: readonly Candidate[], limit: number): void {
    let misses = 0;
    let rulesClosed = false;
    for (const { entry, piece, score } of ranked) {
      if (misses > 20) break;
      // Once a word on the rules is left out, a rule that it may have lifted must not go in without it.
      if (this.#pieces.has(piece) || (rulesClosed && score === RULE_SCORE)) continue;
      const repeats = !isVerbatim(entry.voice) && entry.voice !== "answer" && piece.text.length > 40;
      if (repeats && this.#said.has(piece.text)) continue;
      if (this.take(entry, piece, limit)) this.#said.add(piece.text);
      else {
        misses++;
        rulesClosed ||= score > RULE_SCORE;
      }
    }
  }

  lines({ entries }: Digest, latest: Entry | undefined): string[] {
    const lines: string[] = [];
    let previous: Entry | undefined;
    for (const entry of entries) {
      if (!this.#entries.has(entry) || entry.voice === "pin") continue;
      const body = bodyOf(entry, (piece) => this.#pieces.has(piece));
      if (entry.voice === "assistant" && previous?.voice === "assistant") lines.push(`${lines.pop()} … ${body}`);
      else lines.push(lineOf(entry, body, entry === latest));
      previous = entry;
    }
    return lines;
  }
}
