import type { z } from "zod";
import * as schema from "../handoff/swarm/api.js";
import { pathName } from "../validate.js";
import type { Operation } from "./routes.js";

interface Call<Body> {
  readonly ref: schema.WorkerRef;
  readonly attemptKey: string;
  readonly body: Body;
}

export interface SwarmRoute<Body extends z.ZodType = z.ZodType> extends Operation<z.ZodObject, Body> {
  call(api: schema.SwarmApi, call: Call<z.infer<Body>>): Promise<unknown>;
}

const route = <Body extends z.ZodType>(each: SwarmRoute<Body>): SwarmRoute => each;
const onWorker = (method: Operation["method"], rest = "") => ({
  method,
  path: `/v1/swarms/{swarmId}/workers/{workerId}${rest}`,
  params: schema.workerRef,
});
const onTransfer = (method: Operation["method"], rest = "") => ({
  ...onWorker(method, `/transfers/{attemptKey}${rest}`),
  params: schema.workerRef.extend({ attemptKey: pathName }),
});

/** One route for each method of `SwarmApi`. These alone take a worker's key. */
export const SWARM_ROUTES: Readonly<Record<keyof schema.SwarmApi, SwarmRoute>> = {
  registerWorker: route({
    ...onWorker("put"),
    summary: "Register a worker with its first carrier (owner only)",
    body: schema.registration,
    reply: schema.workerRecord,
    call: (api, { ref, body }) => api.registerWorker(ref, body),
  }),
  getWorker: route({
    ...onWorker("get"),
    summary: "Read a worker's carrier, epoch, state and checkpoint",
    reply: schema.workerRecord,
    call: (api, { ref }) => api.getWorker(ref),
  }),
  updateWorker: route({
    ...onWorker("patch"),
    summary: "Change a worker's state, at its epoch",
    body: schema.statusUpdate,
    reply: schema.workerRecord,
    call: (api, { ref, body }) => api.updateWorker(ref, body),
  }),
  saveCheckpoint: route({
    ...onWorker("put", "/checkpoint"),
    summary: "Replace a worker's checkpoint, at its epoch",
    body: schema.newCheckpoint,
    reply: schema.workerRecord,
    call: (api, { ref, body }) => api.saveCheckpoint(ref, body),
  }),
  eraseWorker: route({
    ...onWorker("delete"),
    summary: "Erase a worker with its checkpoint, transfers and keys (owner only)",
    call: (api, { ref }) => api.eraseWorker(ref),
  }),
  requestTransfer: route({
    ...onTransfer("put"),
    summary: "Ask to become the worker's carrier",
    body: schema.transferRequest,
    reply: schema.transfer,
    call: (api, { ref, attemptKey, body }) => api.requestTransfer(ref, attemptKey, body),
  }),
  getTransfer: route({
    ...onTransfer("get"),
    summary: "Read a transfer, with its capsule and any receipt",
    reply: schema.transfer,
    call: (api, { ref, attemptKey }) => api.getTransfer(ref, attemptKey),
  }),
  listTransfers: route({
    ...onWorker("get", "/transfers"),
    summary: "List a worker's newest transfers",
    reply: schema.transfers,
    call: (api, { ref }) => api.listTransfers(ref),
  }),
  approveTransfer: route({
    ...onTransfer("post", "/approve"),
    summary: "Swap the carrier and raise the epoch (owner only)",
    body: schema.approval,
    reply: schema.transferReceipt,
    call: (api, { ref, attemptKey, body }) => api.approveTransfer(ref, attemptKey, body),
  }),
};
