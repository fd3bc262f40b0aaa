import type { Dialect } from "../database.js";

export function handoff(dialect: Dialect): string[] {
  const serial =
    dialect === "sqlite" ? "integer primary key autoincrement" : "bigint generated always as identity primary key";
  return [
    `create table swarm_workers (key ${serial}, tenant text not null, swarm text not null, id text not null,
       carrier text not null, epoch bigint not null, status text not null, checkpoint_hash text,
       checkpoint text not null, unique (tenant, swarm, id))`,
    `create table transfers (key ${serial}, worker bigint not null references swarm_workers (key) on delete cascade,
       attempt_key text not null, source_carrier text not null, target_carrier text not null,
       source_epoch bigint not null, capsule_hash text not null, status text not null, created_at bigint not null,
       expires_at bigint not null, receipt text not null, capsule text not null, unique (worker, attempt_key))`,
    "create unique index one_transfer_an_epoch on transfers (worker, source_epoch) where status = 'approved'",
    ...["swarm", "worker", "carrier"].map((column) => `alter table api_keys add column ${column} text`),
  ];
}
