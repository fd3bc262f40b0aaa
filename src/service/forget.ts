import { eraseArchive } from "../recall/archive.js";
import type { Db } from "../store/database.js";
import type { Env } from "./env.js";
import { type MemoryFold, memoryOf, putMemory, versionOf } from "./memory.js";
import { isInMemory, rebuildMemory } from "./rebuild.js";
import { archiveOf, positionOf, type Session, sessionByKey, sessionsIn } from "./sessions.js";
import { triggerScope } from "./trigger.js";

// Clearing and erasing: each takes turns out of a memory, so each makes it anew under the next version.

/** A rebuild is made outside the lock, and only a scope that keeps changing under it is held still. */
const OPTIMISTIC_ATTEMPTS = 3;

export function clearSession(env: Env, session: Session): Promise<number | undefined> {
  return withoutSession(env, session, async (db) => {
    const { seq } = await positionOf(db, session.key);
    const marks = { cleared_through: seq, folded_through: seq, folded_into: 0, carried: "[]" };
    await db.updateTable("marks").set(marks).where("session", "=", session.key).execute();
    return true;
  });
}

export const idleSessions = (db: Db, since: number) =>
  db
    .selectFrom("sessions")
    .select("key")
    .where((eb) => {
      const newest = eb
        .selectFrom("turns")
        .select("turns.created_at")
        .whereRef("session", "=", "key")
        .orderBy("seq", "desc")
        .limit(1);
      return eb(eb.fn.coalesce(newest, "sessions.created_at"), "<", since);
    });

/** With `idleSince`, only if it has still had no turn since then. */
export async function eraseSession(env: Env, session: Session, idleSince?: number): Promise<void> {
  const version = await withoutSession(env, session, async (db) => {
    if (idleSince !== undefined) {
      // The row's lock makes an append either land before this check or fail after it.
      const row = db.selectFrom("sessions").select("key").where("key", "=", session.key);
      if (env.database.dialect === "postgres") await row.forUpdate().execute();
      if (!(await idleSessions(db, idleSince).where("key", "=", session.key).executeTakeFirst())) return false;
    }
    // Runs are the scope's, and one of its sessions only happened to start each.
    const heir = (await sessionsIn(db, session.scope)).find(({ key }) => key !== session.key);
    if (heir) await db.updateTable("runs").set({ session: heir.key }).where("session", "=", session.key).execute();
    await remove(db, session);
    return true;
  });
  if (version === undefined) return;
  await env.database.scrub();
  env.emit({ name: "session.erased", byRetention: idleSince !== undefined });
}

export async function eraseScope(env: Env, scope: string): Promise<void> {
  const erased = await env.database.write(scope, async (db) => {
    const sessions = await sessionsIn(db, scope);
    for (const session of sessions) await remove(db, session);
    if (sessions.length > 0) await bump(db, scope, null);
    return sessions;
  });
  await env.database.scrub();
  for (const _ of erased) env.emit({ name: "session.erased", byRetention: false });
}

/** Its turns, marks and runs go with it. */
async function remove(db: Db, session: Session): Promise<void> {
  await eraseArchive(db, archiveOf(session));
  await db.deleteFrom("sessions").where("key", "=", session.key).execute();
}

/** Makes `change`, and with it gives the scope a memory that holds nothing of the session. Returns the new version. */
async function withoutSession(env: Env, { key, scope }: Session, change: (db: Db) => Promise<boolean>) {
  const { database } = env;
  // A memory that holds nothing of the session stays as its compactor wrote it.
  const remake = async (db: Db) => {
    const session = await sessionByKey(db, key);
    return session && isInMemory(session) ? rebuildMemory(env, db, scope, key) : (await memoryOf(db, scope)).fold;
  };
  for (let attempt = 1; ; attempt++) {
    const seen = await versionOf(database.db, scope);
    const ahead = attempt <= OPTIMISTIC_ATTEMPTS ? { fold: await remake(database.db) } : undefined;
    const done = await database.write(scope, async (db) => {
      if (ahead && (await versionOf(db, scope)) !== seen) return undefined;
      const fold = ahead ? ahead.fold : await remake(db);
      return { version: (await change(db)) ? await bump(db, scope, fold) : undefined };
    });
    if (!done) continue;
    env.background.start("trigger", scope, () => triggerScope(env, scope));
    return done.version;
  }
}

async function bump(db: Db, scope: string, fold: MemoryFold | null): Promise<number> {
  const version = await versionOf(db, scope);
  await putMemory(db, scope, { version: version + 1, fold });
  const now = Date.now();
  await db
    .updateTable("runs")
    .set({ status: "superseded", due_at: now, updated_at: now })
    .where("scope", "=", scope)
    .where("version", "=", version)
    .execute();
  return version + 1;
}
