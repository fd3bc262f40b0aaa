import type { Env } from "./env.js";
import { followUp } from "./execute.js";
import { eraseSession, idleSessions } from "./forget.js";
import { MOST_ATTEMPTS, requeue, updateRun } from "./runs.js";
import { sessionByKey } from "./sessions.js";

const PAGE = 100;
const DAY_MS = 86_400_000;

/** Makes up for lost messages, dead workers and failures. Any number of processes may sweep at once. */
export async function sweepRuns(env: Env): Promise<void> {
  const { db } = env.database;
  const now = Date.now();
  const due = await db
    .selectFrom("runs")
    .selectAll()
    .where("due_at", "<=", now)
    .orderBy("due_at")
    .limit(PAGE)
    .execute();
  for (const run of due) {
    if (run.status === "succeeded" || run.status === "superseded") await followUp(env, run);
    else if (run.status === "running" && run.attempts >= MOST_ATTEMPTS) {
      const diagnostic = "lease: its worker stopped answering";
      await updateRun(db, run)
        .where("due_at", "<=", now)
        .set({ status: "failed", diagnostic, due_at: null, updated_at: now })
        .execute();
    } else {
      const session = await sessionByKey(db, run.session);
      if (session) await requeue(env, run, session);
    }
  }
}

/** Erases the sessions that have had no turn for `retentionDays`. */
export async function sweepSessions(env: Env, signal: AbortSignal): Promise<void> {
  const { db } = env.database;
  const idleSince = Math.floor(Date.now() - env.settings.retentionDays * DAY_MS);
  const idle = await idleSessions(db, idleSince).execute();
  for (const { key } of idle) {
    const session = signal.aborted ? undefined : await sessionByKey(db, key);
    if (session) await eraseSession(env, session, idleSince);
  }
}
