export { KeepfoldError } from "../error.js";
export type { CarrierRef, SwarmApi, Transfer, TransferReceipt, WorkerRecord, WorkerRef } from "../handoff/swarm/api.js";
export type { Consumer, Queue } from "../queue/queue.js";
export type { Api, Run, Scope, Session } from "./api.js";
export type { CompactorEvent, FoldInput, MemoryCompactor } from "./compactor.js";
export { createService, type Service } from "./create-service.js";
export { engineCompactor } from "./engine-compactor.js";
export type { ServiceEvent, ServiceOptions, Settings } from "./options.js";
export type { Worker } from "./worker.js";
