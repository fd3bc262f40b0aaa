import type { Dialect } from "../database.js";

export function recall(dialect: Dialect): string[] {
  const [serial, bytes, terms] =
    dialect === "sqlite"
      ? ["integer primary key autoincrement", "blob", "text"]
      : ["bigint generated always as identity primary key", "bytea", 'text[] collate "C"'];
  const archive = "bigint not null references archives (key) on delete cascade";
  return [
    `create table archives (key ${serial}, owner text not null unique)`,
    `create table originals (archive ${archive}, ref integer not null, role text not null, size integer not null,
       text ${bytes} not null, terms ${terms} not null, primary key (archive, ref))`,
    `create table histories (archive ${archive} primary key, id text not null unique, conversation text not null,
       head text not null, messages integer not null, updated_at bigint not null)`,
    "create index histories_by_head on histories (conversation, head)",
    `create table prefixes (archive ${archive}, ref integer not null, hash text not null, primary key (archive, ref))`,
    "create index prefixes_by_hash on prefixes (hash)",
    "create index prefixes_by_handle on prefixes (substr(hash, 1, 12))",
    ...(dialect === "sqlite" ? FTS5 : GIN),
  ];
}

// A pending list would be read in full by every search.
const GIN = ["create index originals_by_term on originals using gin (terms) with (fastupdate = off)"];

// The row id holds the archive and the reference, so that matches come newest first without a sort.
const FTS5 = [
  `create virtual table original_terms using fts5
     (terms, content = '', detail = none, columnsize = 0, tokenize = "ascii tokenchars '_'")`,
  "insert into original_terms (original_terms, rank) values ('secure-delete', 1)",
  `create trigger original_added after insert on originals begin
     insert into original_terms (rowid, terms) values ((new.archive << 32) + new.ref, new.terms);
   end`,
  `create trigger original_erased after delete on originals begin
     insert into original_terms (original_terms, rowid, terms) values ('delete', (old.archive << 32) + old.ref, old.terms);
   end`,
];
