import { KeepfoldError } from "../error.js";
import type { WorkerRef } from "../handoff/swarm/api.js";
import type { Api } from "../service/api.js";
import { type ClientOptions, createSender } from "./send.js";

export { KeepfoldError, type KeepfoldErrorCode } from "../error.js";
export type { CarrierRef, SwarmApi, Transfer, TransferReceipt, WorkerRecord, WorkerRef } from "../handoff/swarm/api.js";
export type { Api, Run, Scope, Session } from "../service/api.js";
export type { ClientOptions };

/**
 * The service's API over HTTP, for one tenant.
 *
 * @example
 * const api = createClient({ url: "http://127.0.0.1:7411", token });
 * await api.openSession("chat-1", { agent: "intake", subject: "matter:7", user: "ada" });
 */
export function createClient(options: ClientOptions): Api {
  const send = createSender(options);
  return {
    openSession: async (id, where) => send("PUT", session(id), { body: where }),
    append: async (id, turn, key = crypto.randomUUID()) => send("POST", `${session(id)}/turns`, { body: turn, key }),
    turns: async (id, query) => send("GET", `${session(id)}/turns${search(query)}`),
    context: async (id, query) => send("GET", `${session(id)}/context${search(query)}`),
    memory: async (id) => send("GET", `${session(id)}/memory`),
    runs: async (id) => send("GET", `${session(id)}/runs`),
    compact: async (id) => send("POST", `${session(id)}/compact`),
    clear: async (id) => send("POST", `${session(id)}/clear`),
    search: async (id, query) => send("GET", `${session(id)}/recall${search(query)}`),
    read: async (id, ref, query) => send("GET", `${session(id)}/recall/${Number(ref)}${search(query)}`),
    eraseSession: async (id) => send("DELETE", session(id)),
    eraseScope: async (where) => send("DELETE", `/v1/scopes${search(where)}`),

    registerWorker: async (ref, body) => send("PUT", worker(ref), { body }),
    getWorker: async (ref) => send("GET", worker(ref)),
    updateWorker: async (ref, body) => send("PATCH", worker(ref), { body }),
    saveCheckpoint: async (ref, body) => send("PUT", `${worker(ref)}/checkpoint`, { body }),
    eraseWorker: async (ref) => send("DELETE", worker(ref)),
    requestTransfer: async (ref, attemptKey, body) => send("PUT", transfer(ref, attemptKey), { body }),
    getTransfer: async (ref, attemptKey) => send("GET", transfer(ref, attemptKey)),
    listTransfers: async (ref) => send("GET", `${worker(ref)}/transfers`),
    approveTransfer: async (ref, attemptKey, body) =>
      send("POST", `${transfer(ref, attemptKey)}/approve`, { body, isIdempotent: true }),
  };
}

const session = (id: string) => `/v1/sessions/${segment("a session's id", id)}`;
const worker = ({ swarmId, workerId }: WorkerRef) =>
  `/v1/swarms/${segment("swarmId", swarmId)}/workers/${segment("workerId", workerId)}`;
const transfer = (ref: WorkerRef, key: string) => `${worker(ref)}/transfers/${segment("an attempt key", key)}`;

function segment(what: string, id: string): string {
  // A URL drops such segments however they are escaped, and the request would reach another route.
  if (typeof id !== "string" || /^\.{0,2}$/.test(id)) {
    throw new KeepfoldError("INVALID_INPUT", `${what} must be text, and neither empty nor a dot or two`);
  }
  return encode(id);
}

function search(query: Record<string, string | number | undefined> = {}): string {
  const pairs = Object.entries(query).flatMap(([key, value]) => (value === undefined ? [] : `${key}=${encode(value)}`));
  return pairs.length > 0 ? `?${pairs.join("&")}` : "";
}

function encode(value: string | number): string {
  if (String(value).isWellFormed()) return encodeURIComponent(value);
  throw new KeepfoldError("INVALID_INPUT", "ids and queries must be well-formed Unicode");
}
