import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Fold } from "../fold/fold.js";
import { ANSWER_MARK } from "../recall/render.js";
import type { Store } from "../recall/store.js";
import { asObject, asString, isObject, tryParse } from "../transcript/json.js";

const LAPSED = `${ANSWER_MARK} This call could not be tied to its conversation, as after a restart. Make it once more.`;

/**
 * Ties each call of the recall tool to the fold that the model was reading. A framework runs its tools apart from
 * its model, and a call's id will not do: some providers give the same ids in every conversation.
 */
export class Tickets {
  readonly #folds = new LRUCache<string, { fold: Fold | undefined }>({ max: 2000 });

  constructor(private readonly store: Store) {}

  issue(fold: Fold | undefined, ticket: string = randomUUID()): string {
    this.#folds.set(ticket, { fold });
    return ticket;
  }

  /** A call's arguments with a ticket among them, in place of any that the model wrote. */
  stamp(json: string, fold: Fold | undefined): string {
    const input = tryParse(json.trim() || "{}");
    return isObject(input) ? JSON.stringify({ ...input, ticket: this.issue(fold) }) : json;
  }

  async recall(input: unknown, ticket = asString(asObject(input).ticket)): Promise<string> {
    const issued = this.#folds.get(ticket);
    return issued ? this.store.recall(issued.fold, input) : LAPSED;
  }
}

/** The arguments as the model wrote them. */
export function withoutTicket(input: unknown): unknown {
  if (!isObject(input)) return input;
  const { ticket: _, ...written } = input;
  return written;
}
