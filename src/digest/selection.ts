import { type Digest, type Entry, isVerbatim, type Piece } from "./digest.js";
import { bodyOf, lineOf, remarksOn, sourceOf, spell } from "./note-syntax.js";
import type { Candidate } from "./rank.js";
import { Coverage } from "./terms.js";

/** Below this is filler, which goes in on its rank alone. */
const JUDGED_FROM = 1.2;
const LEAST_GAIN = 0.3;
/** Of the best candidates, as many as tell what the conversation is about. */
const TOPIC_SAMPLE = 600;
const MOST_MISSES = 20;
const PRICE_SAMPLE = 1500;
/** With this much taken, the best has been told from the rest, and rank alone decides. */
const JUDGED_TOKENS = 5000;

/** Written by the user or the agent, as a call is and its output is not. */
const isAuthored = ({ entry, piece }: Candidate) => entry.voice !== "tool" || entry.pieces[0] === piece;

/** Chooses pieces greedily. Each is judged again against those taken before it, so that nothing is said twice. */
export class Selection {
  /** Worst first. */
  readonly #queue: Candidate[];
  readonly #judged = new Map<Piece, number>();
  readonly #coverage: Coverage;
  readonly #pieces = new Set<Piece>();
  readonly #entries = new Set<Entry>();
  readonly #optional: { piece: Piece; call: Piece | undefined; cost: number }[] = [];
  readonly #samples = new Map<string, { tokens: number; bytes: number }>();
  #essentialTokens = 0;

  constructor(
    private readonly digest: Digest,
    ranked: readonly Candidate[],
    private readonly count: (text: string) => number,
    public tokens: number,
  ) {
    this.#queue = ranked.toReversed();
    this.#coverage = new Coverage(
      ranked
        .filter(isAuthored)
        .slice(0, TOPIC_SAMPLE)
        .map(({ piece }) => piece.text),
    );
  }

  takeWhole(entry: Entry, cost: number, limit: number): void {
    if (this.tokens + cost > limit) return;
    this.tokens += cost;
    this.#essentialTokens += cost;
    this.#entries.add(entry);
    for (const piece of entry.pieces) {
      this.#pieces.add(piece);
      this.#coverage.cover(piece.text);
    }
  }

  take(entry: Entry, piece: Piece, limit: number): boolean {
    if (this.#pieces.has(piece)) return true;
    const isNew = !this.#entries.has(entry);
    // Output means nothing without its call.
    const call = isNew && entry.voice === "tool" && entry.pieces[0] !== piece ? entry.pieces[0] : undefined;
    const cost = this.#price(entry, (call?.text ?? "") + piece.text, isNew);
    if (this.tokens + cost > limit) return false;
    this.tokens += cost;
    this.#entries.add(entry);
    this.#pieces.add(piece);
    if (call) this.#pieces.add(call);
    if (limit < Infinity) this.#optional.push({ piece, call, cost });
    return true;
  }

  /** Counts until it knows what a byte of this kind of text costs. The note as a whole is counted in any case. */
  #price(entry: Entry, text: string, isNew: boolean): number {
    const kind = `${entry.voice} ${isNew}`;
    const sample = this.#samples.get(kind) ?? { tokens: 0, bytes: 0 };
    const bytes = Buffer.byteLength(text) + (isNew ? 20 : 0);
    const gaps = isNew && isVerbatim(entry.voice) ? (entry.pieces.length > 1 ? 5 : 2) : 1;
    if (sample.tokens > PRICE_SAMPLE) return (bytes * sample.tokens) / sample.bytes + gaps;
    const spelt = spell(entry.voice, text);
    const tokens = this.count(isNew ? lineOf(entry, spelt) : spelt);
    this.#samples.set(kind, { tokens: sample.tokens + tokens, bytes: sample.bytes + bytes });
    return tokens + gaps;
  }

  takeBest(limit: number, leastScore = 0): void {
    const missed: Candidate[] = [];
    while (missed.length < MOST_MISSES) {
      const candidate = this.#next();
      if (!candidate) break;
      const { entry, piece, score } = candidate;
      if (score < leastScore) {
        missed.push(candidate);
        break;
      }
      const mayShow = candidate.needs?.every((each) => this.take(this.#entryOf(each), each, limit)) ?? true;
      if (!mayShow || !this.take(entry, piece, limit)) missed.push(candidate);
      else if (this.#isJudging(score)) this.#coverage.cover(piece.text);
    }
    this.#queue.push(...missed.reverse());
  }

  has(piece: Piece): boolean {
    return this.#pieces.has(piece);
  }

  #entryOf(piece: Piece): Entry {
    return this.digest.entries.find(({ pieces }) => pieces.includes(piece)) as Entry;
  }

  #isJudging(score: number): boolean {
    return score >= JUDGED_FROM && this.tokens - this.#essentialTokens < JUDGED_TOKENS;
  }

  #next(): Candidate | undefined {
    for (let candidate = this.#queue.pop(); candidate; candidate = this.#queue.pop()) {
      const { entry, piece, score } = candidate;
      if (this.#pieces.has(piece)) continue;
      const base = this.#judged.get(piece) ?? score;
      if (!this.#isJudging(base) || candidate.isSure) return candidate;
      // An outcome's words are few and always the same, yet each is news.
      const gain = Math.max(
        entry.voice === "tool" && piece.text.length < 160 ? 0.75 : 0,
        this.#coverage.gain(piece.text, isAuthored(candidate)),
      );
      const judged = base * (LEAST_GAIN + (1 - LEAST_GAIN) * gain);
      if (judged >= score * 0.97) return candidate;
      this.#judged.set(piece, base);
      this.#enqueue({ ...candidate, score: judged });
    }
    return undefined;
  }

  #enqueue(candidate: Candidate): void {
    let [low, high] = [0, this.#queue.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#queue[middle] as Candidate).score < candidate.score) low = middle + 1;
      else high = middle;
    }
    this.#queue.splice(low, 0, candidate);
  }

  /** Drops the pieces taken last, to the value of `tokens`. False where there were none left. */
  giveBack(tokens: number): boolean {
    const had = this.#optional.length;
    for (let owed = tokens; owed > 0; ) {
      const last = this.#optional.pop();
      if (!last) break;
      this.#pieces.delete(last.piece);
      if (last.call) this.#pieces.delete(last.call);
      owed -= last.cost;
    }
    return had > 0;
  }

  lines(latest: Entry | undefined): string[] {
    const isChosen = (piece: Piece) => this.#pieces.has(piece);
    const lines: string[] = [];
    const shown = this.digest.entries.filter((entry) => this.#entries.has(entry) && entry.pieces.some(isChosen));
    for (const [index, entry] of shown.entries()) {
      const { voice, label } = entry;
      const body = bodyOf(entry, isChosen);
      const previous = shown[index - 1];
      const isAlike = !isVerbatim(voice) && previous?.voice === voice && previous.label === label;
      const continues = isAlike && (voice !== "tool" || !(body + lines.at(-1)).includes("→"));
      lines.push(
        continues
          ? `${lines.pop()}${voice === "tool" ? ";" : " …"} ${sourceOf(entry, previous)}${body}`
          : lineOf(entry, body, remarksOn(entry, latest, shown[index + 1])),
      );
    }
    return lines;
  }
}
