import { z } from "zod";
import type { Database, Db } from "../../store/database.js";
import { parse, pathName } from "../../validate.js";
import { checkSecrets } from "../check-secrets.js";
import { verifyCapsule } from "../verify-capsule.js";
import { type Actor, forbidden, requireOwn, requireOwner } from "./actor.js";
import type { SwarmApi, WorkerRef } from "./api.js";
import * as schemas from "./api.js";
import { approveTransfer, getTransfer, listTransfers, requestTransfer } from "./transfers.js";
import * as workers from "./workers.js";

/** The capsule is left to the verifier, whose codes say more. */
const unverifiedRequest = schemas.transferRequest.extend({ capsule: z.unknown() });

/** Every method finds its worker under the actor's tenant, and every write holds that worker's lock. */
export function swarmApi(database: Database, actor: Actor): SwarmApi {
  const { tenant, as } = actor;
  const own = (given: WorkerRef) => {
    const ref = parse("worker", schemas.workerRef, given);
    requireOwn(actor, ref);
    return ref;
  };
  const lockOf = ({ swarmId, workerId }: WorkerRef) => `worker ${JSON.stringify([tenant, swarmId, workerId])}`;
  const attempt = (key: string) => parse("attempt key", pathName, key);

  type Work<Value> = (db: Db, worker: workers.StoredWorker) => Promise<Value>;
  const on = <Value>(ref: WorkerRef, work: Work<Value>) => {
    return async (db: Db) => work(db, await workers.findWorker(db, tenant, ref));
  };
  const read = <Value>(ref: WorkerRef, work: Work<Value>) => database.read(on(own(ref), work));
  const write = <Value>(ref: WorkerRef, work: Work<Value>) => database.write(lockOf(own(ref)), on(own(ref), work));

  return {
    async registerWorker(given, body) {
      requireOwner(actor, "register a worker");
      const ref = own(given);
      const { carrier } = parse("body", schemas.registration, body);
      const row = await database.write(lockOf(ref), (db) => workers.registerWorker(db, tenant, ref, carrier));
      return workers.describeWorker(row);
    },

    getWorker: async (ref) =>
      read(ref, async (db, worker) => {
        if (as) await workers.refuseReplaced(db, worker, as.carrier);
        return workers.describeWorker(worker);
      }),

    async updateWorker(ref, body) {
      const update = parse("body", schemas.statusUpdate, body);
      return workers.describeWorker(await write(ref, (db, worker) => workers.updateWorker(db, actor, worker, update)));
    },

    async saveCheckpoint(ref, body) {
      const saved = parse("body", schemas.newCheckpoint, body);
      return workers.describeWorker(await write(ref, (db, worker) => workers.saveCheckpoint(db, actor, worker, saved)));
    },

    async eraseWorker(ref) {
      requireOwner(actor, "erase a worker");
      await write(ref, workers.eraseWorker);
      await database.scrub();
    },

    async requestTransfer(ref, attemptKey, body) {
      const request = parse("body", unverifiedRequest, body);
      if (as && as.carrier !== request.targetCarrier) throw forbidden("request a transfer to another carrier");
      const capsule = verifyCapsule(request.capsule);
      checkSecrets(capsule);
      return write(ref, (db, worker) => requestTransfer(db, worker, attempt(attemptKey), { ...request, capsule }));
    },

    getTransfer: async (ref, attemptKey) =>
      read(ref, (db, worker) => getTransfer(db, actor, worker, attempt(attemptKey))),

    listTransfers: async (ref) => ({ transfers: await read(ref, (db, worker) => listTransfers(db, actor, worker)) }),

    async approveTransfer(ref, attemptKey, body) {
      requireOwner(actor, "approve a transfer");
      const { capsuleHash } = parse("body", schemas.approval, body);
      return write(ref, (db, worker) => approveTransfer(db, actor, worker, attempt(attemptKey), capsuleHash));
    },
  };
}
