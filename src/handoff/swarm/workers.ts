import type { Selectable } from "kysely";
import type { z } from "zod";
import { KeepfoldError } from "../../error.js";
import type { Db } from "../../store/database.js";
import type { SwarmWorkerRow } from "../../store/schema.js";
import { hashCheckpoint } from "../checkpoint.js";
import type { Worker } from "../gate.js";
import { type Actor, forbidden } from "./actor.js";
import type { newCheckpoint, statusUpdate, WorkerRecord, WorkerRef } from "./api.js";

// Whatever writes here runs under the worker's lock.

export type StoredWorker = Selectable<SwarmWorkerRow>;

const IDLE: Worker = { state: "AVAILABLE", currentTaskId: null, unknownEffect: false, pendingContinuation: false };

export const describeWorker = (row: StoredWorker): WorkerRecord => ({
  swarmId: row.swarm,
  workerId: row.id,
  carrier: row.carrier,
  epoch: row.epoch,
  checkpointHash: row.checkpoint_hash,
  worker: { ...JSON.parse(row.status), checkpoint: JSON.parse(row.checkpoint) },
});

export async function findWorker(db: Db, tenant: string, { swarmId, workerId }: WorkerRef): Promise<StoredWorker> {
  const row = await db
    .selectFrom("swarm_workers")
    .selectAll()
    .where((eb) => eb.and({ tenant, swarm: swarmId, id: workerId }))
    .executeTakeFirst();
  if (row) return row;
  throw new KeepfoldError(
    "NOT_FOUND",
    `the swarm ${JSON.stringify(swarmId)} has no worker ${JSON.stringify(workerId)}`,
  );
}

export async function registerWorker(db: Db, tenant: string, ref: WorkerRef, carrier: string): Promise<StoredWorker> {
  const names = { tenant, swarm: ref.swarmId, id: ref.workerId };
  await db
    .insertInto("swarm_workers")
    .values({ ...names, carrier, epoch: 1, status: JSON.stringify(IDLE), checkpoint: "null" })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  const row = await findWorker(db, tenant, ref);
  if (row.carrier === carrier) return row;
  throw new KeepfoldError("CONFLICT", "the worker has another carrier, which only a transfer replaces");
}

export const changeWorker = (db: Db, { key }: StoredWorker, change: Partial<Omit<StoredWorker, "key">>) =>
  db.updateTable("swarm_workers").set(change).where("key", "=", key).returningAll().executeTakeFirstOrThrow();

export async function updateWorker(db: Db, actor: Actor, row: StoredWorker, update: z.infer<typeof statusUpdate>) {
  const { epoch, ...fields } = update;
  await fence(db, actor, row, epoch);
  const before: Worker = JSON.parse(row.status);
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  const after: Worker = { ...before, ...Object.fromEntries(given) };
  const isOwners = before.state === "DISABLED" || before.state === "RECONCILE_REQUIRED" || after.state === "DISABLED";
  if (actor.as && isOwners && after.state !== before.state) {
    throw forbidden(`change the state from ${before.state} to ${after.state}`);
  }
  return changeWorker(db, row, { status: JSON.stringify(after) });
}

export async function saveCheckpoint(db: Db, actor: Actor, row: StoredWorker, body: z.infer<typeof newCheckpoint>) {
  const change = { checkpoint_hash: hashCheckpoint(body.checkpoint), checkpoint: JSON.stringify(body.checkpoint) };
  await fence(db, actor, row, body.epoch);
  return changeWorker(db, row, change);
}

/** Its keys go too: they would otherwise come back to life if the name were registered again. */
export async function eraseWorker(db: Db, { key, tenant, swarm, id }: StoredWorker): Promise<void> {
  await db.deleteFrom("swarm_workers").where("key", "=", key).execute();
  await db
    .deleteFrom("api_keys")
    .where((eb) => eb.and({ tenant, swarm, worker: id }))
    .execute();
}

/** Admits a write from the present carrier or the owner, at the present epoch. */
async function fence(db: Db, actor: Actor, row: StoredWorker, epoch: number): Promise<void> {
  if (actor.as && actor.as.carrier !== row.carrier) {
    await refuseReplaced(db, row, actor.as.carrier);
    throw forbidden("write before a transfer to its carrier is approved");
  }
  requireEpoch(row, epoch);
}

export function requireEpoch(row: StoredWorker, epoch: number): void {
  if (epoch !== row.epoch) throw new KeepfoldError("STALE_EPOCH", `the worker is at epoch ${row.epoch}, not ${epoch}`);
}

/** A carrier that was replaced never comes back, so neither do its keys. */
export async function refuseReplaced(db: Db, { key }: StoredWorker, carrier: string): Promise<void> {
  const replaced = await db
    .selectFrom("transfers")
    .select("source_epoch")
    .where((eb) => eb.and({ worker: key, source_carrier: carrier, status: "approved" }))
    .executeTakeFirst();
  if (!replaced) return;
  const when = `after epoch ${replaced.source_epoch}`;
  throw new KeepfoldError("STALE_EPOCH", `the carrier ${JSON.stringify(carrier)} was replaced ${when}`);
}
