import type { Dialect } from "../database.js";

export function proxy(dialect: Dialect): string[] {
  const serial =
    dialect === "sqlite" ? "integer primary key autoincrement" : "bigint generated always as identity primary key";
  return [
    // Long columns come last, so that SQLite reads the others without passing through them.
    `create table folds (key ${serial}, conversation text not null, opening text not null,
       seen_count integer not null, seen_hash text not null, revision integer not null,
       covers_count integer not null, covers_hash text not null, reach_hash text not null, skeleton text,
       used_at bigint not null, traces text, fold text not null, unique (conversation, seen_hash, revision))`,
    "create index folds_by_opening on folds (opening)",
    "create index folds_by_covers on folds (covers_hash)",
    "create table lessons (key text primary key, value text not null, learned_at bigint not null)",
    `create table exchanges (key ${serial}, session text not null, run text, at bigint not null, format text not null,
       model text not null, outcome text not null, status integer not null, budget integer not null,
       messages integer not null, tokens_before integer not null, tokens_after integer not null,
       prompt_tokens integer, cache_read_tokens integer, cache_write_tokens integer, output_tokens integer,
       fold_hash text, title text, kinds text not null, report text)`,
    "create index exchanges_by_session on exchanges (session, key)",
    "create index exchanges_by_time on exchanges (at)",
  ];
}
