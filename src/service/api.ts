import { z } from "zod";
import { FORMATS } from "../formats/detect.js";
import type { SwarmApi } from "../handoff/swarm/api.js";
import { name } from "../validate.js";

// What the service takes and gives, the same in process, over HTTP and through the client.

const count = z.int().nonnegative();
const format = z.enum(FORMATS.map((each) => each.name));
const messages = z.array(z.custom<object>().meta({ type: "object" }));

/** Whose memory a session shares, within its tenant. `subject` is one thing, such as `matter:7`. */
export const scope = z.strictObject({ agent: name, subject: name, user: name });
export const session = z.object({ id: z.string(), ...scope.shape, createdAt: z.string() });

export const newTurn = z.strictObject({ messages: messages.min(1), format: format.optional() });
/** `created` is false where the key had been used for this very turn before. */
export const receipt = z.object({ seq: count, created: z.boolean() });

export const turnsQuery = z.object({
  limit: z.int().min(1).max(1000).optional(),
  after: count.max(2 ** 31 - 1).optional(),
});
export const turnsPage = z.object({
  turns: z.array(z.object({ seq: count, messages, createdAt: z.string() })),
  /** Pass it as `after` for the next page. */
  next: count.nullable(),
});

/**
 * `model` decides how the budget is counted. Without one the count is a safe estimate.
 * `format` is for a session that has no turn yet to show it.
 */
export const contextQuery = z.object({
  budget: z.int().min(1).optional(),
  model: name.optional(),
  format: format.optional(),
});
export const context = z.object({ messages, memoryVersion: count });
export const memory = z.object({ version: count, text: z.string(), tokens: count });

export const run = z.object({
  id: z.string(),
  requestId: z.string(),
  memoryVersion: count,
  status: z.enum(["queued", "running", "succeeded", "failed", "superseded"]),
  attempts: count,
  diagnostic: z.string().nullable(),
  /** When a failed run is tried again by itself. */
  retryAt: z.string().nullable(),
  createdAt: z.string(),
  updatedAt: z.string(),
});
export const runs = z.object({ runs: z.array(run) });
/** Null where there is nothing to fold. */
export const requested = z.object({ run: run.nullable() });
export const cleared = z.object({ memoryVersion: count });

export const searchQuery = z.object({ q: z.string().min(1).max(1000), limit: z.int().min(1).max(50).optional() });
export const hits = z.object({ hits: z.array(z.object({ ref: count, role: z.string(), snippet: z.string() })) });
export const readQuery = z.object({ offset: count.optional() });
/** `next` is the offset of the following page. */
export const original = z.object({ ref: count, role: z.string(), text: z.string(), next: count.nullable() });

export type Scope = z.infer<typeof scope>;
export type Session = z.infer<typeof session>;
export type Run = z.infer<typeof run>;
type Of<Schema extends z.ZodType> = z.infer<Schema>;

/** One tenant's view of the service. What is another tenant's is `NOT_FOUND`, like what does not exist. */
export interface Api extends SessionApi, SwarmApi {}

export interface SessionApi {
  /** Opening it again in the same scope changes nothing. In another scope that is a `CONFLICT`. */
  openSession(id: string, where: Scope): Promise<Session>;
  /** Resolves once the turn is durable. The same key with other messages is a `CONFLICT`. */
  append(id: string, turn: Of<typeof newTurn>, idempotencyKey?: string): Promise<Of<typeof receipt>>;
  /** The record, oldest first, cleared and folded turns included. */
  turns(id: string, query?: Of<typeof turnsQuery>): Promise<Of<typeof turnsPage>>;
  /** What to send to the model: the scope's memory, then this session's active turns. */
  context(id: string, query?: Of<typeof contextQuery>): Promise<Of<typeof context>>;
  memory(id: string): Promise<Of<typeof memory>>;
  /** The scope's newest 100 runs, oldest first. */
  runs(id: string): Promise<Of<typeof runs>>;
  /** Folds now, whatever the thresholds, or tries a failed run again. */
  compact(id: string): Promise<Of<typeof requested>>;
  /** Takes the turns so far out of the context and the memory. They stay in the record. */
  clear(id: string): Promise<Of<typeof cleared>>;
  /** Searches the session's messages since the last clear, then what other sessions put into the memory. */
  search(id: string, query: Of<typeof searchQuery>): Promise<Of<typeof hits>>;
  read(id: string, ref: number, query?: Of<typeof readQuery>): Promise<Of<typeof original>>;
  eraseSession(id: string): Promise<void>;
  eraseScope(where: Scope): Promise<void>;
}
