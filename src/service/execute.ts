import { SpanStatusCode, trace } from "@opentelemetry/api";
import { messageOf } from "../error.js";
import { clip } from "../transcript/cut-text.js";
import { quoteAsData } from "../transcript/quote.js";
import { type Batch, foldableIn } from "./batch.js";
import { carriedBy, splitCarried } from "./carried.js";
import { command } from "./command.js";
import type { Env } from "./env.js";
import { indexSession } from "./index-session.js";
import { invoke, RunFailure } from "./invoke.js";
import { Lease } from "./lease.js";
import { type MemoryFold, memoryOf, putMemory, versionOf } from "./memory.js";
import { inputFor } from "./references.js";
import { backoff, MOST_ATTEMPTS, type StoredRun, updateRun } from "./runs.js";
import { sessionsIn } from "./sessions.js";
import { triggerScope } from "./trigger.js";

/** Handles one message from the queue. It is safe to give the same message to any number of workers. */
export async function execute(env: Env, body: unknown): Promise<void> {
  const parsed = command.safeParse(body);
  if (!parsed.success) throw new Error("a message that is not a compact command was dropped");
  const lease = await Lease.claim(env, parsed.data);
  if (!lease) return;
  const { id: runId, attempts: attempt, version } = lease.run;
  const started = performance.now();
  const attributes = { "keepfold.run.id": runId, "keepfold.run.attempt": attempt, "keepfold.memory.version": version };

  await trace.getTracer("keepfold").startActiveSpan("keepfold.fold", { attributes }, async (span) => {
    let reason: string | undefined;
    try {
      const run = await fold(env, lease).catch((error) => {
        reason = error instanceof RunFailure ? error.reason : "internal";
        if (reason === "internal") env.background.report("run")(error);
        span.setStatus({ code: SpanStatusCode.ERROR, message: reason });
        return fail(
          env,
          lease,
          error instanceof RunFailure ? `${reason}: ${messageOf(error)}` : "internal: see the worker's log",
        );
      });
      const status =
        run?.status === "succeeded" || run?.status === "failed" || run?.status === "superseded" ? run.status : "lost";
      span.setAttribute("keepfold.run.status", status);
      env.emit({ name: "run.ended", runId, status, attempt, reason, ms: performance.now() - started });
      if (run && status !== "failed") await followUp(env, run);
    } finally {
      lease.release();
      span.end();
    }
  });
}

type Split = Batch & ReturnType<typeof splitCarried>;

async function fold(env: Env, lease: Lease): Promise<StoredRun | undefined> {
  const { scope, version, id, compactor } = lease.run;
  const { memory, batches } = await env.database.read(async (db) => {
    const batches: Split[] = [];
    for (const session of await sessionsIn(db, scope)) {
      const batch = await foldableIn(db, session);
      if (batch) batches.push({ ...batch, ...splitCarried(batch, await carriedBy(db, session.key)) });
    }
    return { memory: await memoryOf(db, scope), batches: batches.sort((a, b) => a.startedAt - b.startedAt) };
  });
  if (memory.version !== version) return lease.update(env.database.db, { status: "superseded" });
  if (batches.length === 0) throw new RunFailure("nothing-to-fold", "no turn can be folded yet");
  const sessions = batches.map(({ session, format, folded }) => inputFor(env.settings, session, format, folded));
  const prior = memory.fold && { text: memory.fold.text, state: memory.fold.state };
  const made = await invoke(
    env,
    compactor,
    { runId: id, capTokens: env.settings.capTokens, prior, sessions },
    lease.lost,
  );
  const run = await commit(env, lease, batches, made);
  for (const { session } of batches)
    env.background.start("index", session.key, () => indexSession(env.database, session));
  return run;
}

/** The memory, its version, the marks and the run change together or not at all. Turns and sessions are not touched. */
function commit(env: Env, lease: Lease, batches: readonly Split[], made: MemoryFold) {
  const { scope, version } = lease.run;
  return env.database.write(scope, async (db) => {
    const holds = (await versionOf(db, scope)) === version;
    const run = await lease.update(db, { status: holds ? "succeeded" : "superseded", diagnostic: null });
    if (!run || !holds) return run;
    await putMemory(db, scope, { version: version + 1, fold: made });
    for (const { session, through, into, carried } of batches) {
      const marks = { folded_through: through, folded_into: into, carried: JSON.stringify(carried) };
      await db.updateTable("marks").set(marks).where("session", "=", session.key).execute();
    }
    return run;
  });
}

function fail(env: Env, lease: Lease, diagnostic: string) {
  const { attempts } = lease.run;
  const due_at = attempts < MOST_ATTEMPTS ? Date.now() + backoff(env.settings, attempts) : null;
  return lease.update(env.database.db, { status: "failed", diagnostic: quoteAsData(clip(diagnostic, 500)), due_at });
}

/** An ended run stays due until the next fold has been looked for, so that a crash just here leaves no backlog. */
export async function followUp(env: Env, run: StoredRun): Promise<void> {
  await triggerScope(env, run.scope);
  await updateRun(env.database.db, run).set({ due_at: null }).execute();
}
