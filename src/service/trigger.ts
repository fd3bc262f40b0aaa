import { randomUUID } from "node:crypto";
import { foldableIn } from "./batch.js";
import type { Env } from "./env.js";
import type { Settings } from "./options.js";
import { backoff, requeue, runOf, type StoredRun, send, updateRun } from "./runs.js";
import { requestIdOf } from "./scope.js";
import { type Position, positionOf, type Session, sessionByKey, sessionsIn, wasErased } from "./sessions.js";

export const isDue = ({ minTurns, minTokens }: Settings, folded: Position, last: Position): boolean =>
  last.seq - folded.seq >= minTurns || last.tokens - folded.tokens >= minTokens;

/** Reserves a fold if one is due in this session. Returns how far the session is folded. */
export async function trigger(env: Env, key: number): Promise<Position | undefined> {
  const session = await sessionByKey(env.database.db, key);
  return session && triggerIn(env, session);
}

/** For after a change of version: turns that came meanwhile found the old version's run already reserved. */
export async function triggerScope(env: Env, scope: string): Promise<void> {
  for (const session of await sessionsIn(env.database.db, scope)) await triggerIn(env, session);
}

async function triggerIn(env: Env, session: Session): Promise<Position> {
  const { db } = env.database;
  const folded = await positionOf(db, session.key, session.foldedThrough);
  const run = await runOf(db, session);
  const isWanted = !run && isDue(env.settings, folded, await positionOf(db, session.key));
  if (isWanted && (await foldableIn(db, session))) await reserve(env, session);
  if (run?.status === "failed" && run.due_at === null) {
    await updateRun(db, run)
      .set({ due_at: run.updated_at + backoff(env.settings, run.attempts) })
      .execute();
  }
  return folded;
}

/** The same as a trigger, but whatever the thresholds and without waiting out a backoff. */
export async function requestFold(env: Env, session: Session): Promise<StoredRun | undefined> {
  const { db } = env.database;
  const run = await runOf(db, session);
  if (run?.status === "failed") await requeue(env, run, (await sessionByKey(db, run.session)) ?? session);
  for (const each of run ? [] : await sessionsIn(db, session.scope)) {
    if (!(await foldableIn(db, each))) continue;
    await reserve(env, session);
    break;
  }
  return runOf(db, session);
}

/** The only place where a run is made. The unique insert lets one caller through for each scope and version. */
async function reserve(env: Env, session: Session): Promise<void> {
  const { key, scope, version } = session;
  const now = Date.now();
  const run = await env.database.db
    .insertInto("runs")
    .values({
      id: randomUUID(),
      request_id: requestIdOf(session, version),
      session: key,
      scope,
      version,
      compactor: env.settings.compactor,
      status: "queued",
      attempts: 0,
      due_at: now + env.settings.leaseMs,
      created_at: now,
      updated_at: now,
    })
    .onConflict((conflict) => conflict.doNothing())
    .returningAll()
    .executeTakeFirst()
    .catch((error) => (wasErased(error) ? undefined : Promise.reject(error)));
  if (run) await send(env, run, session, false);
}
