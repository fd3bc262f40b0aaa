import type { Message } from "../transcript/message.js";
import { shows } from "./needed-names.js";
import type { PolicyName, Refusal, Sent } from "./policy.js";
import type { Tariff } from "./prices.js";
import type { Session } from "./session.js";

/** What one policy at one budget came to, over all sessions. */
export interface Score {
  readonly policy: PolicyName;
  readonly budget: number | undefined;
  /** Both counted only on requests whose full history is over the budget. */
  namesNeeded: number;
  namesKept: number;
  peakTokens: number;
  folds: number;
  /** Requests that do not begin with the whole of the one before. */
  cacheBreaks: number;
  /** Requests that were not sent. They cost nothing and keep no names. */
  refusals: number;
  firstRefusal: string | undefined;
  /** Requests larger than the model's window, priced as if it took them. */
  overflows: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  cost: number;
}

export const emptyScore = (policy: PolicyName, budget?: number): Score => ({
  policy,
  budget,
  namesNeeded: 0,
  namesKept: 0,
  peakTokens: 0,
  folds: 0,
  cacheBreaks: 0,
  refusals: 0,
  firstRefusal: undefined,
  overflows: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  cost: 0,
});

/** Adds one session's requests to a score, in order, behind a prompt cache that holds the last one sent. */
export class Scorer {
  /** The tokens of each request so far, and 0 for a refused one. */
  readonly sizes: number[] = [];
  #last: readonly Message[] = [];
  /** The tokens before each message of the last request, and after them all. */
  readonly #offsets: number[];

  constructor(
    private readonly score: Score,
    private readonly session: Session,
    private readonly tariff: Tariff,
  ) {
    this.#offsets = [session.preamble];
  }

  /** Says how the request met the cache, unless it was refused. */
  add(sent: Sent | Refusal, needed: readonly string[]) {
    const { score, session } = this;
    score.namesNeeded += needed.length;
    if ("refusal" in sent) {
      score.refusals++;
      score.firstRefusal ??= `${session.name}, request ${this.sizes.length + 1}: ${sent.refusal}`;
      this.sizes.push(0);
      return undefined;
    }
    const { tokens, read, broke } = this.#send(sent.messages);
    this.sizes.push(tokens);
    score.namesKept += needed.filter((name) => shows(sent.messages, name)).length;
    score.peakTokens = Math.max(score.peakTokens, tokens);
    if (sent.folded) score.folds++;
    if (broke) score.cacheBreaks++;
    if (session.limit && tokens > session.limit.window) score.overflows++;
    score.cacheReadTokens += read;
    score.cacheWriteTokens += tokens - read;
    score.cost += this.tariff.cost(read, tokens - read);
    return { tokens, read, broke };
  }

  #send(messages: readonly Message[]) {
    const last = this.#last;
    let shared = 0;
    while (shared < last.length && last[shared] === messages[shared]) shared++;
    this.#offsets.length = shared + 1;
    let tokens = this.#offsets[shared] ?? 0;
    const read = last.length > 0 ? tokens : 0;
    for (const message of messages.slice(shared)) {
      tokens += this.session.scale.message(message);
      this.#offsets.push(tokens);
    }
    this.#last = messages;
    return { tokens, read, broke: shared < last.length };
  }
}
