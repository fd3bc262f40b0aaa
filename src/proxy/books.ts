import { setTimeout } from "node:timers/promises";
import type { Logger } from "pino";
import { failed, type Notice, sayingOnce } from "../relay/notice.js";
import type { Ending, Ticket } from "../relay/plan.js";
import type { ClerkApi } from "./clerk-thread.js";
import type { Thread } from "./thread.js";

/** Of the histories that the provider accepted since the start, and the folds made for them. */
export interface Totals {
  requests: number;
  /** Those that it refused or did not answer, retries included. */
  failed: number;
  folds: number;
  tokensBefore: number;
  tokensAfter: number;
}

const LEARNING_MS = 2000;

/** Logs each exchange, adds it up, and hands it to the clerk. */
export class Books {
  readonly totals: Totals = { requests: 0, failed: 0, folds: 0, tokensBefore: 0, tokensAfter: 0 };
  /** Requests wait for a limit that has just been learned, or a client that retries at once would be refused again. */
  learning: Promise<unknown> = Promise.resolve();
  readonly #filing = new Set<Promise<unknown>>();

  constructor(
    private readonly logger: Logger,
    private readonly clerk: Thread<ClerkApi> | undefined,
  ) {}

  readonly log = sayingOnce(({ level, message, fields = {} }) => this.logger[level](fields, "%s", message));

  readonly file = (ticket: Ticket, ending: Ending): void => {
    const { session, outcome, budget, tokens_before: before, tokens_after: after } = ticket.exchange;
    const { status, usage, error } = ending;
    const { totals, clerk } = this;
    if (outcome === "folded") totals.folds++;
    if (status > 0 && status < 400 && !error) {
      totals.requests++;
      totals.tokensBefore += before;
      totals.tokensAfter += after;
    } else totals.failed++;
    const fields = { session, model: ticket.attempt.model, outcome, budget, before, after, status, usage };
    this.log({ level: "info", message: clerk ? "request" : "request (dry run: sent as it came)", fields });
    this.ask((api) => api.file(ticket, ending));
    if (ending.learned) this.learning = Promise.race([this.idle(), setTimeout(LEARNING_MS, undefined, { ref: false })]);
  };

  /** Gives the clerk work that nothing waits for. */
  ask(work: (api: ClerkApi) => Promise<Notice[]>): void {
    if (!this.clerk) return;
    const filing = this.clerk
      .api()
      .then(work)
      .catch((error) => [failed(error, "and its thread for records with it")])
      .then((notices) => notices.map(this.log))
      .finally(() => this.#filing.delete(filing));
    this.#filing.add(filing);
  }

  async idle(): Promise<void> {
    await Promise.all(this.#filing);
  }
}
