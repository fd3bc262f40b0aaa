import type { Format } from "../formats/format.js";
import { supersededSystem } from "../plan/system.js";
import type { Db } from "../store/database.js";
import { endOf, framesOf, startOf } from "../transcript/frames.js";
import type { JsonObject } from "../transcript/json.js";
import { pairCalls } from "../transcript/pairing.js";
import { formatNamed, type Session } from "./sessions.js";

/** A backlog is folded in several runs, so that no one of them grows with it. */
const MOST_TURNS = 500;
const MOST_TOKENS = 200_000;

/** The turns of one session that a fold takes. */
export interface Batch {
  readonly session: Session;
  readonly format: Format;
  readonly messages: readonly JsonObject[];
  readonly through: number;
  readonly startedAt: number;
}

export const turnsAfter = (db: Db, session: number, seq: number) =>
  db
    .selectFrom("turns")
    .select(["seq", "messages", "format", "tokens_through as tokens", "created_at as createdAt"])
    .where("session", "=", session)
    .where("seq", ">", seq)
    .orderBy("seq");

export const messagesOf = (turn: { messages: string }): JsonObject[] => JSON.parse(turn.messages);

/** Active turns up to a boundary between frames, short of the newest frame and of any that awaits results. */
export async function foldableIn(db: Db, session: Session, limit = MOST_TURNS): Promise<Batch | undefined> {
  const turns = await turnsAfter(db, session.key, session.foldedThrough).limit(limit).execute();
  const [first] = turns;
  const format = formatNamed(turns.at(-1)?.format ?? null);
  const raws = turns.map(messagesOf);
  const messages = raws.flat().map((raw) => format.read(raw));
  const frames = framesOf(messages, pairCalls(messages, format.rules.responseSpansMessages === true));

  let taken = 0;
  let end = 0;
  let next = 0;
  for (const [index, turn] of turns.entries()) {
    end += raws[index]?.length ?? 0;
    let frame = frames[next];
    for (; frame && endOf(frame) < end; frame = frames[next]) next++;
    if (!frame || (taken > 0 && turn.tokens - (first?.tokens ?? 0) > MOST_TOKENS)) break;
    if (next > 0 && startOf(frame) >= end) taken = index + 1;
  }
  if (first && taken > 0) {
    const through = session.foldedThrough + taken;
    return { session, format, messages: raws.slice(0, taken).flat(), through, startedAt: first.createdAt };
  }
  return turns.length === limit ? foldableIn(db, session, limit * 4) : undefined;
}

/** The system messages that are in effect once a batch is folded. They go on to the model exactly. */
export function carriedPast({ format, messages }: Batch, carried: readonly JsonObject[]): JsonObject[] {
  const system = [...carried, ...messages.filter((raw) => format.read(raw).role === "system")];
  const superseded = supersededSystem(system.map((raw) => format.read(raw)));
  return system.filter((_, at) => !superseded.has(at));
}

export async function carriedBy(db: Db, session: number): Promise<JsonObject[]> {
  const marks = await db.selectFrom("marks").select("carried").where("session", "=", session).executeTakeFirst();
  return JSON.parse(marks?.carried ?? "[]");
}
