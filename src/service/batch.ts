import type { Format } from "../formats/format.js";
import type { Db } from "../store/database.js";
import { framesOf, startOf } from "../transcript/frames.js";
import type { JsonObject } from "../transcript/json.js";
import { parseShielded } from "../transcript/long-numbers.js";
import { pairCalls } from "../transcript/pairing.js";
import { formatNamed, type Session } from "./sessions.js";

/** A backlog is folded in several runs, so that no one of them grows with it. */
const MOST_TURNS = 500;
const MOST_TOKENS = 200_000;

/** A message of the record, with its number in the session. */
export interface Numbered {
  readonly number: number;
  readonly raw: JsonObject;
}

/** The messages of one session that a fold takes, and where its marks stand after that. */
export interface Batch {
  readonly session: Session;
  readonly format: Format;
  readonly messages: readonly Numbered[];
  readonly through: number;
  readonly into: number;
  readonly startedAt: number;
}

export const turnsAfter = (db: Db, session: number, seq: number) =>
  db
    .selectFrom("turns")
    .select([
      "seq",
      "messages",
      "format",
      "messages_through as end",
      "tokens_through as tokens",
      "created_at as createdAt",
    ])
    .where("session", "=", session)
    .where("seq", ">", seq)
    .orderBy("seq");

export const messagesOf = (turn: { messages: string }) => parseShielded(turn.messages) as JsonObject[];

export const numbered = (turn: { messages: string; end: number }): Numbered[] =>
  messagesOf(turn).map((raw, at, all) => ({ number: turn.end - all.length + at, raw }));

/** Active messages up to a boundary between frames, short of the newest frame and of any that awaits results. */
export async function foldableIn(db: Db, session: Session, limit = MOST_TURNS): Promise<Batch | undefined> {
  const turns = await turnsAfter(db, session.key, session.foldedThrough).limit(limit).execute();
  const [first] = turns;
  if (!first) return undefined;
  const format = formatNamed(turns.at(-1)?.format ?? null);
  const active = turns
    .flatMap((turn) => numbered(turn).map((message, into) => ({ ...message, turn, into })))
    .slice(session.foldedInto);
  const messages = active.map(({ raw }) => format.read(raw));
  const frames = framesOf(messages, pairCalls(messages, format.rules.responseSpansMessages === true));

  const cuts = frames.slice(1).flatMap((frame) => {
    // System messages just ahead of a frame go with it.
    let at = startOf(frame);
    while (messages[at - 1]?.role === "system" && active[at]?.into !== 0) at--;
    const next = active[at];
    return next ? { at, turn: next.turn, into: next.into } : [];
  });
  // A turn is split only where no frame ends with one, as when results are appended together with the next call.
  const betweenTurns = cuts.filter(({ into }) => into === 0);
  const usable = betweenTurns.length > 0 ? betweenTurns : cuts.filter(({ turn }) => turn !== turns.at(-1));
  const cut = usable.findLast(({ turn }) => turn.tokens - first.tokens <= MOST_TOKENS) ?? usable[0];
  if (!cut) return turns.length === limit ? foldableIn(db, session, limit * 4) : undefined;
  const { at, turn, into } = cut;
  return { session, format, messages: active.slice(0, at), through: turn.seq - 1, into, startedAt: first.createdAt };
}
