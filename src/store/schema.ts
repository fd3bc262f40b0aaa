import type { Generated } from "kysely";
import type { ProxySchema } from "./proxy-schema.js";

// Times are milliseconds since 1970. Content is stored as JSON text, since PostgreSQL refuses NUL in text.

export interface SessionRow {
  key: Generated<number>;
  tenant: string;
  id: string;
  /** A hash of the four fields that name the scope. */
  scope: string;
  agent: string;
  subject: string;
  user_id: string;
  /** Its number among the sessions of its scope, from 0. */
  place: number;
  created_at: number;
}

/** The record. Rows are added, and deleted on erasure, but never changed. */
export interface TurnRow {
  session: number;
  /** From 1, without gaps. */
  seq: number;
  idempotency_key: string;
  messages: string;
  /** The session's format, once a turn has shown it. */
  format: string | null;
  /** Totals over the session up to and including this turn. */
  messages_through: number;
  tokens_through: number;
  created_at: number;
}

/** How a session is viewed. Its active turns are those past both marks. */
export interface MarkRow {
  session: number;
  cleared_through: number;
  /** Never behind `cleared_through`. */
  folded_through: number;
  /** How many messages of the turn after that are folded too. */
  folded_into: number;
  /** System messages from folded turns that are still in effect. */
  carried: string;
}

/** A scope with no row is at version 1. A row outlives erasure, empty, so that no version is used twice. */
export interface MemoryRow {
  scope: string;
  version: number;
  fold: string | null;
}

export type RunStatus = "queued" | "running" | "succeeded" | "failed" | "superseded";

export interface RunRow {
  id: string;
  request_id: string;
  session: number;
  scope: string;
  version: number;
  compactor: string;
  status: RunStatus;
  /** Rises with every claim, and so is also the fence that keeps an earlier holder from writing. */
  attempts: number;
  /** When the run next needs looking at: its message may be lost, its lease ends, or its backoff does. */
  due_at: number | null;
  diagnostic: string | null;
  created_at: number;
  updated_at: number;
}

export interface KeyRow {
  id: string;
  tenant: string;
  hash: string;
  created_at: number;
  /** Whom a worker's key speaks for. All null on an owner's. */
  swarm: string | null;
  worker: string | null;
  carrier: string | null;
}

export interface SwarmWorkerRow {
  key: Generated<number>;
  tenant: string;
  swarm: string;
  id: string;
  carrier: string;
  /** From 1. Rises with every transfer. */
  epoch: number;
  /** What the gate reads, less the checkpoint. */
  status: string;
  checkpoint_hash: string | null;
  checkpoint: string;
}

export interface TransferRow {
  key: Generated<number>;
  worker: number;
  attempt_key: string;
  source_carrier: string;
  target_carrier: string;
  source_epoch: number;
  capsule_hash: string;
  /** One that is pending past `expires_at` has expired. */
  status: "pending" | "approved" | "superseded";
  created_at: number;
  expires_at: number;
  receipt: string;
  capsule: string;
}

export interface QueueRow {
  id: Generated<number>;
  body: string;
  visible_at: number;
}

/** The originals of one owner: a session of the service, or a history that the library folded. */
export interface ArchiveRow {
  key: Generated<number>;
  owner: string;
}

export interface OriginalRow {
  archive: number;
  ref: number;
  role: string;
  /** Of `text`, in bytes. */
  size: number;
  /** The message as plain text in UTF-8. */
  text: Buffer;
  /** What the index holds of it: a list in PostgreSQL, and joined by spaces in SQLite. */
  terms: string | string[];
}

/** One unbranched history that the library has stored, from its first message on. */
export interface HistoryRow {
  archive: number;
  id: string;
  /** The caller's name for the conversation, or null, as JSON. */
  conversation: string;
  /** The hash of its last message, which covers all before it. */
  head: string;
  messages: number;
  updated_at: number;
}

export interface PrefixRow {
  archive: number;
  ref: number;
  hash: string;
}

export interface Schema extends ProxySchema {
  sessions: SessionRow;
  turns: TurnRow;
  marks: MarkRow;
  memories: MemoryRow;
  runs: RunRow;
  api_keys: KeyRow;
  swarm_workers: SwarmWorkerRow;
  transfers: TransferRow;
  queue: QueueRow;
  archives: ArchiveRow;
  originals: OriginalRow;
  histories: HistoryRow;
  prefixes: PrefixRow;
}
