import { KeepfoldError } from "../error.js";
import { FORMATS } from "../formats/detect.js";
import type { Format } from "../formats/format.js";
import { openaiChat } from "../formats/openai-chat.js";
import { createArchive } from "../recall/archive.js";
import type { Database, Db } from "../store/database.js";
import { asObject, asString } from "../transcript/json.js";
import { scopeKeyOf, type TenantScope } from "./scope.js";

/** Sessions with their marks and their scope's version, which one statement reads consistently. */
export const selectSessions = (db: Db) =>
  db
    .selectFrom("sessions")
    .innerJoin("marks", "marks.session", "sessions.key")
    .leftJoin("memories", "memories.scope", "sessions.scope")
    .select([
      "key",
      "tenant",
      "id",
      "sessions.scope",
      "agent",
      "subject",
      "user_id as user",
      "place",
      "created_at as createdAt",
    ])
    .select(["cleared_through as clearedThrough", "folded_through as foldedThrough", "folded_into as foldedInto"])
    .select((eb) => eb.fn.coalesce("memories.version", eb.lit(1)).as("version"));

export type Session = Awaited<ReturnType<ReturnType<typeof selectSessions>["executeTakeFirstOrThrow"]>>;

export const sessionByKey = (db: Db, key: number) => selectSessions(db).where("key", "=", key).executeTakeFirst();

export const sessionsIn = (db: Db, scope: string) =>
  selectSessions(db).where("sessions.scope", "=", scope).orderBy("key").execute();

const byId = (db: Db, tenant: string, id: string) =>
  selectSessions(db).where("tenant", "=", tenant).where("id", "=", id).executeTakeFirst();

export async function findSession(db: Db, tenant: string, id: string): Promise<Session> {
  const session = await byId(db, tenant, id);
  if (session) return session;
  throw new KeepfoldError("NOT_FOUND", `there is no session ${JSON.stringify(id)}`);
}

export const archiveOf = ({ key }: Pick<Session, "key">): string => `session ${key}`;

export async function openSession(database: Database, id: string, where: TenantScope): Promise<Session> {
  const { tenant, agent, subject, user } = where;
  const scope = scopeKeyOf(where);
  const session =
    (await byId(database.db, tenant, id)) ??
    (await database.write(scope, async (db) => {
      const last = await db
        .selectFrom("sessions")
        .select("place")
        .where("scope", "=", scope)
        .orderBy("key", "desc")
        .limit(1)
        .executeTakeFirst();
      const created = await db
        .insertInto("sessions")
        .values({
          tenant,
          id,
          scope,
          agent,
          subject,
          user_id: user,
          place: (last?.place ?? -1) + 1,
          created_at: Date.now(),
        })
        .onConflict((conflict) => conflict.doNothing())
        .returning("key")
        .executeTakeFirst();
      if (created) {
        const marks = { session: created.key, cleared_through: 0, folded_through: 0, folded_into: 0, carried: "[]" };
        await db.insertInto("marks").values(marks).execute();
        await createArchive(db, archiveOf(created));
      }
      return findSession(db, tenant, id);
    }));
  if (session.scope === scope) return session;
  throw new KeepfoldError("CONFLICT", `the session ${JSON.stringify(id)} is open in another scope`);
}

/** The running totals at a turn. */
export interface Position {
  readonly seq: number;
  readonly messages: number;
  readonly tokens: number;
  readonly format: string | null;
}

const START: Position = { seq: 0, messages: 0, tokens: 0, format: null };

/** At the turn `seq`, or at the session's newest. */
export async function positionOf(db: Db, session: number, seq?: number): Promise<Position> {
  if (seq === 0) return START;
  const turns = db
    .selectFrom("turns")
    .select(["seq", "messages_through as messages", "tokens_through as tokens", "format"])
    .where("session", "=", session);
  const query = seq === undefined ? turns.orderBy("seq", "desc").limit(1) : turns.where("seq", "=", seq);
  return (await query.executeTakeFirst()) ?? START;
}

/** How many of the session's messages lie behind its folded-through mark. */
export const foldedMessages = async (db: Db, { key, foldedThrough, foldedInto }: Session): Promise<number> =>
  (await positionOf(db, key, foldedThrough)).messages + foldedInto;

/** PostgreSQL's and SQLite's codes for a row whose session has just been erased. */
export const wasErased = (error: unknown): boolean =>
  ["23503", "SQLITE_CONSTRAINT_FOREIGNKEY"].includes(asString(asObject(error).code));

/** Until a turn shows its format a session is plain text, which every format but Gemini's and Bedrock's writes as Chat does. */
export const formatNamed = (name: string | null): Format =>
  FORMATS.find((format) => format.name === name) ?? openaiChat;
