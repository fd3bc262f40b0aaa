import type { Selectable } from "kysely";
import type { z } from "zod";
import { KeepfoldError } from "../../error.js";
import type { Db } from "../../store/database.js";
import type { TransferRow } from "../../store/schema.js";
import type { Capsule } from "../capsule.js";
import { passGate } from "../gate.js";
import { verifyCapsule } from "../verify-capsule.js";
import type { Actor } from "./actor.js";
import type { Transfer, TransferReceipt, transferRequest } from "./api.js";
import { changeWorker, describeWorker, refuseReplaced, requireEpoch, type StoredWorker } from "./workers.js";

// Whatever writes here runs under the worker's lock.

type Request = z.infer<typeof transferRequest>;
type Listed = Omit<Selectable<TransferRow>, "key" | "worker" | "capsule">;

const LIFETIME_MS = 15 * 60_000;
const MOST_LISTED = 100;
/** For each target carrier, so that one that loops neither fills the store nor shuts out its rivals. */
const MOST_PENDING = 8;

const iso = (time: number) => new Date(time).toISOString();

const moveOf = (worker: StoredWorker, row: Listed) => ({
  swarmId: worker.swarm,
  workerId: worker.id,
  attemptKey: row.attempt_key,
  sourceCarrier: row.source_carrier,
  targetCarrier: row.target_carrier,
  sourceEpoch: row.source_epoch,
  capsuleHash: row.capsule_hash,
});

const describe = (worker: StoredWorker, row: Listed): Omit<Transfer, "capsule"> => ({
  ...moveOf(worker, row),
  status: row.status === "pending" && Date.now() >= row.expires_at ? "expired" : row.status,
  createdAt: iso(row.created_at),
  expiresAt: iso(row.expires_at),
  receipt: JSON.parse(row.receipt),
});

const inFull = (worker: StoredWorker, row: Listed & { capsule: string }): Transfer => ({
  ...describe(worker, row),
  capsule: JSON.parse(row.capsule),
});

/** A carrier sees its own requests and the transfer that replaced it, and nothing of its rivals'. */
function visibleTo(db: Db, { as }: Pick<Actor, "as">, worker: StoredWorker) {
  const all = db.selectFrom("transfers").where("worker", "=", worker.key);
  if (!as) return all;
  return all.where((eb) =>
    eb.or([eb("target_carrier", "=", as.carrier), eb.and({ source_carrier: as.carrier, status: "approved" })]),
  );
}

const byKey = (db: Db, actor: Pick<Actor, "as">, worker: StoredWorker, attemptKey: string) =>
  visibleTo(db, actor, worker).selectAll().where("attempt_key", "=", attemptKey).executeTakeFirst();

async function find(db: Db, actor: Actor, worker: StoredWorker, attemptKey: string) {
  const row = await byKey(db, actor, worker, attemptKey);
  if (row) return row;
  throw new KeepfoldError("NOT_FOUND", `there is no transfer ${JSON.stringify(attemptKey)}`);
}

export const getTransfer = async (db: Db, actor: Actor, worker: StoredWorker, attemptKey: string): Promise<Transfer> =>
  inFull(worker, await find(db, actor, worker, attemptKey));

export async function listTransfers(db: Db, actor: Actor, worker: StoredWorker) {
  const rows = await visibleTo(db, actor, worker)
    .select(["attempt_key", "source_carrier", "target_carrier", "source_epoch", "capsule_hash"])
    .select(["status", "created_at", "expires_at", "receipt"])
    .orderBy("key", "desc")
    .limit(MOST_LISTED)
    .execute();
  return rows.reverse().map((row) => describe(worker, row));
}

/** What must hold when a transfer is requested, and again when it is approved. */
function checkSafePoint(worker: StoredWorker, sourceCarrier: string, capsule: Capsule): void {
  if (capsule.swarmId !== worker.swarm || capsule.workerId !== worker.id) {
    throw new KeepfoldError("CONFLICT", "the capsule is another worker's");
  }
  requireEpoch(worker, capsule.sourceEpoch);
  if (sourceCarrier !== worker.carrier)
    throw new KeepfoldError("CONFLICT", "sourceCarrier is not the worker's carrier");
  passGate({ ...capsule, worker: describeWorker(worker).worker });
  if (capsule.checkpointHash !== worker.checkpoint_hash) {
    throw new KeepfoldError("CONFLICT", "the capsule is not of the worker's present checkpoint; make a new capsule");
  }
}

export async function requestTransfer(db: Db, worker: StoredWorker, attemptKey: string, request: Request) {
  const { sourceCarrier: source_carrier, targetCarrier: target_carrier, capsule } = request;
  const earlier = await byKey(db, {}, worker, attemptKey);
  if (earlier) {
    const isSameMove = earlier.source_carrier === source_carrier && earlier.target_carrier === target_carrier;
    if (isSameMove && earlier.capsule_hash === capsule.hash) return inFull(worker, earlier);
    throw new KeepfoldError("CONFLICT", "the attempt key was used for a request that differs");
  }

  checkSafePoint(worker, source_carrier, capsule);
  if (target_carrier === source_carrier) throw new KeepfoldError("CONFLICT", "targetCarrier is the present carrier");
  await refuseReplaced(db, worker, target_carrier);
  const now = Date.now();
  const pending = await db
    .selectFrom("transfers")
    .select("key")
    .where((eb) => eb.and({ worker: worker.key, target_carrier, status: "pending" }))
    .where("expires_at", ">", now)
    .execute();
  if (pending.length >= MOST_PENDING) {
    throw new KeepfoldError("CONFLICT", `this carrier has ${MOST_PENDING} requests pending already`);
  }

  const row = {
    ...{ worker: worker.key, attempt_key: attemptKey, source_carrier, target_carrier },
    ...{ source_epoch: capsule.sourceEpoch, capsule_hash: capsule.hash, capsule: JSON.stringify(capsule) },
    ...{ status: "pending" as const, created_at: now, expires_at: now + LIFETIME_MS, receipt: "null" },
  };
  await db.insertInto("transfers").values(row).execute();
  return inFull(worker, row);
}

export async function approveTransfer(db: Db, actor: Actor, worker: StoredWorker, attemptKey: string, hash: string) {
  const row = await find(db, actor, worker, attemptKey);
  const capsule = verifyCapsule(row.capsule, { hash });
  const { status, expiresAt, receipt: earlier } = describe(worker, row);
  if (earlier) return earlier;
  if (status === "expired") throw new KeepfoldError("TRANSFER_EXPIRED", `the request expired at ${expiresAt}`);
  if (status === "superseded") throw new KeepfoldError("STALE_EPOCH", "a rival request was approved first");
  checkSafePoint(worker, row.source_carrier, capsule);

  const now = Date.now();
  const { epoch } = await changeWorker(db, worker, { carrier: row.target_carrier, epoch: worker.epoch + 1 });
  const receipt: TransferReceipt = {
    ...moveOf(worker, row),
    epoch,
    checkpointHash: capsule.checkpointHash,
    approvedAt: iso(now),
    approvedBy: actor.keyId ?? null,
  };
  const transfers = db.updateTable("transfers").where("worker", "=", worker.key);
  await transfers
    .set({ status: "approved", receipt: JSON.stringify(receipt) })
    .where("key", "=", row.key)
    .execute();
  await transfers.set({ status: "superseded" }).where("status", "=", "pending").where("expires_at", ">", now).execute();
  return receipt;
}
