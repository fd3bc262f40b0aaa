import type { Selectable } from "kysely";
import type { Db } from "../store/database.js";
import type { RunRow } from "../store/schema.js";
import type { Run } from "./api.js";
import { commandFor } from "./command.js";
import type { Env } from "./env.js";
import type { Settings } from "./options.js";
import type { Session } from "./sessions.js";

export type StoredRun = Selectable<RunRow>;

/** After so many a run waits for a request or a new turn. */
export const MOST_ATTEMPTS = 5;

export const backoff = ({ retryMs }: Settings, attempts: number): number => retryMs * 2 ** Math.min(8, attempts - 1);

export const runOf = (db: Db, { scope, version }: Pick<Session, "scope" | "version">) =>
  db.selectFrom("runs").selectAll().where("scope", "=", scope).where("version", "=", version).executeTakeFirst();

/** An update that takes effect only if the run is still in the state in which it was read. */
export const updateRun = (db: Db, { id, status, attempts }: StoredRun) =>
  db
    .updateTable("runs")
    .where("id", "=", id)
    .where("status", "=", status)
    .where("attempts", "=", attempts)
    .returningAll();

/** The run is marked before its message leaves, so one that is lost on the way falls due again. */
export async function requeue(env: Env, run: StoredRun, session: Session): Promise<void> {
  const now = Date.now();
  const queued = await updateRun(env.database.db, run)
    .where("due_at", run.due_at === null ? "is" : "=", run.due_at)
    // The compactor that failed may since have been replaced.
    .set({ compactor: run.status === "failed" ? env.settings.compactor : run.compactor })
    .set({ status: "queued", due_at: now + env.settings.leaseMs, updated_at: now })
    .executeTakeFirst();
  if (queued) await send(env, queued, session, true);
}

export async function send(env: Env, run: StoredRun, session: Session, resent: boolean): Promise<void> {
  env.emit({ name: "run.queued", runId: run.id, resent });
  await env.queue.send(commandFor(run, session)).catch(env.background.report("queue"));
}

const iso = (time: number) => new Date(time).toISOString();

export const describeRun = (run: StoredRun): Run => ({
  id: run.id,
  requestId: run.request_id,
  memoryVersion: run.version,
  status: run.status,
  attempts: run.attempts,
  diagnostic: run.diagnostic,
  retryAt: run.status === "failed" && run.due_at !== null ? iso(run.due_at) : null,
  createdAt: iso(run.created_at),
  updatedAt: iso(run.updated_at),
});
