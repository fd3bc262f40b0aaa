import type { Dialect } from "../database.js";

export function service(dialect: Dialect): string[] {
  const serial =
    dialect === "sqlite" ? "integer primary key autoincrement" : "bigint generated always as identity primary key";
  const session = "bigint not null references sessions (key) on delete cascade";
  return [
    `create table sessions (key ${serial}, tenant text not null, id text not null, scope text not null,
       agent text not null, subject text not null, user_id text not null, place integer not null,
       created_at bigint not null, unique (tenant, id))`,
    "create index sessions_by_scope on sessions (scope)",
    `create table turns (session ${session}, seq integer not null, idempotency_key text not null, format text,
       messages_through bigint not null, tokens_through bigint not null, created_at bigint not null, messages text not null,
       primary key (session, seq), unique (session, idempotency_key))`,
    `create table marks (session ${session} primary key, cleared_through integer not null,
       folded_through integer not null, folded_into integer not null, carried text not null)`,
    "create table memories (scope text primary key, version integer not null, fold text)",
    `create table runs (id text primary key, request_id text not null, session ${session}, scope text not null,
       version integer not null, compactor text not null, status text not null, attempts integer not null, due_at bigint,
       diagnostic text, created_at bigint not null, updated_at bigint not null, unique (scope, version))`,
    "create index runs_by_session on runs (session)",
    "create index runs_due on runs (due_at) where due_at is not null",
    "create table api_keys (id text primary key, tenant text not null, hash text not null unique, created_at bigint not null)",
    `create table queue (id ${serial}, body text not null, visible_at bigint not null)`,
    "create index queue_visible on queue (visible_at)",
  ];
}
