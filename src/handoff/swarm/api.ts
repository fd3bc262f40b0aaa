import { z } from "zod";
import { name, pathName } from "../../validate.js";
import { capsule, epoch, sha256 } from "../capsule.js";
import { checkpoint } from "../checkpoint.js";
import { worker } from "../gate.js";

// What the service takes and gives about a swarm's workers, the same in process, over HTTP and through the client.

export const workerRef = z.object({ swarmId: pathName, workerId: pathName });
/** One conversation of one worker. A carrier's id means nothing to keepfold. */
export const carrierRef = workerRef.extend({ carrier: name });

export const registration = z.strictObject({ carrier: name });
export const status = worker.omit({ checkpoint: true });
export const statusUpdate = status.partial().extend({ epoch });
export const newCheckpoint = z.strictObject({ epoch, checkpoint });
/** `worker` is what the gate takes. */
export const workerRecord = carrierRef.extend({ epoch, checkpointHash: sha256.nullable(), worker });

export const transferRequest = z.strictObject({ sourceCarrier: name, targetCarrier: name, capsule });
export const approval = z.strictObject({ capsuleHash: sha256 });

const move = workerRef.extend({
  attemptKey: pathName,
  sourceCarrier: name,
  targetCarrier: name,
  sourceEpoch: epoch,
  capsuleHash: sha256,
});
export const transferReceipt = move.extend({
  /** What the new carrier's writes must carry. */
  epoch,
  checkpointHash: sha256,
  approvedAt: z.string(),
  /** The id of the owner's key. Null for `KEEPFOLD_TOKEN`, and in process. */
  approvedBy: z.string().nullable(),
});
const listedTransfer = move.extend({
  status: z.enum(["pending", "approved", "superseded", "expired"]),
  createdAt: z.string(),
  expiresAt: z.string(),
  receipt: transferReceipt.nullable(),
});
export const transfer = listedTransfer.extend({ capsule });
export const transfers = z.object({ transfers: z.array(listedTransfer) });

type Of<Schema extends z.ZodType> = z.infer<Schema>;
export type WorkerRef = Of<typeof workerRef>;
export type CarrierRef = Of<typeof carrierRef>;
export type WorkerRecord = Of<typeof workerRecord>;
export type Transfer = Of<typeof transfer>;
export type TransferReceipt = Of<typeof transferReceipt>;

/** One tenant's swarms. A worker's key reaches only its own worker, and gets `FORBIDDEN` for what is the owner's. */
export interface SwarmApi {
  /** Owner only. The worker starts `AVAILABLE` at epoch 1. Another carrier for a known worker is a `CONFLICT`. */
  registerWorker(ref: WorkerRef, body: Of<typeof registration>): Promise<WorkerRecord>;
  getWorker(ref: WorkerRef): Promise<WorkerRecord>;
  /** Changes the fields that are given. Only the owner disables a worker, enables it, or ends a reconciliation. */
  updateWorker(ref: WorkerRef, body: Of<typeof statusUpdate>): Promise<WorkerRecord>;
  saveCheckpoint(ref: WorkerRef, body: Of<typeof newCheckpoint>): Promise<WorkerRecord>;
  /** Owner only. Its checkpoint, transfers and keys go with it. */
  eraseWorker(ref: WorkerRef): Promise<void>;
  /** Moves nothing yet. The same attempt key with other material is a `CONFLICT`. */
  requestTransfer(ref: WorkerRef, attemptKey: string, body: Of<typeof transferRequest>): Promise<Transfer>;
  getTransfer(ref: WorkerRef, attemptKey: string): Promise<Transfer>;
  /** The newest 100, oldest first, without their capsules. */
  listTransfers(ref: WorkerRef): Promise<Of<typeof transfers>>;
  /** Owner only. Swaps the carrier and raises the epoch. Approving again gives the same receipt. */
  approveTransfer(ref: WorkerRef, attemptKey: string, body: Of<typeof approval>): Promise<TransferReceipt>;
}
