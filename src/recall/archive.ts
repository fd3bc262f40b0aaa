import { KeepfoldError } from "../error.js";
import type { Format } from "../formats/format.js";
import type { Database, Db, Dialect } from "../store/database.js";
import { head } from "../transcript/cut-text.js";
import type { JsonObject } from "../transcript/json.js";
import type { Message } from "../transcript/message.js";
import { render, renderForSearch } from "./render.js";
import { DEFAULT_HITS, search } from "./search.js";
import { TERM_INDEX } from "./term-index.js";
import { indexTerms } from "./terms.js";

// An archive holds one owner's messages as plain text, each under a number. Whatever takes a `Db` can join a transaction.

export interface NewOriginal {
  readonly ref: number;
  readonly format: Format;
  readonly raw: JsonObject;
}

export interface Hit {
  readonly ref: number;
  readonly role: string;
  readonly snippet: string;
}

export interface Page {
  readonly ref: number;
  readonly role: string;
  readonly text: string;
  /** The offset of the following page. */
  readonly next: number | null;
}

export const PAGE_LENGTH = 8000;
const BATCH = { rows: 200, bytes: 500_000 };
const LAST_REF = 2 ** 31 - 1;

export async function createArchive(db: Db, owner: string): Promise<void> {
  await db
    .insertInto("archives")
    .values({ owner })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

const selectKey = (db: Db, owner: string) => db.selectFrom("archives").select("key").where("owner", "=", owner);

const keyOf = async (db: Db, owner: string): Promise<number | undefined> =>
  (await selectKey(db, owner).executeTakeFirst())?.key;

/** Adds all or none. A number that is taken keeps what it has, and an owner that was erased stays erased. */
export function addOriginals(database: Database, owner: string, items: readonly NewOriginal[]): Promise<void> {
  return database.write(`archive ${owner}`, async (db) => {
    // An erasure in a caller's transaction does not take the lock above, but has to wait for this one.
    const query = database.dialect === "postgres" ? selectKey(db, owner).forKeyShare() : selectKey(db, owner);
    const archive = await query.executeTakeFirst();
    const messages = items.map(({ ref, format, raw }) => ({ ref, message: format.read(raw) }));
    if (archive) await insertOriginals(db, database.dialect, archive.key, messages);
  });
}

export async function insertOriginals(
  db: Db,
  dialect: Dialect,
  archive: number,
  items: readonly { ref: number; message: Message }[],
) {
  const rows = [];
  let bytes = 0;
  for (const [index, { ref, message }] of items.entries()) {
    const text = Buffer.from(render(message));
    const terms = TERM_INDEX[dialect].column(archive, ref, indexTerms(renderForSearch(message)));
    rows.push({ archive, ref, role: message.role, size: text.length, text, terms });
    bytes += text.length;
    if (rows.length < BATCH.rows && bytes < BATCH.bytes && index < items.length - 1) continue;
    await db
      .insertInto("originals")
      .values(rows.splice(0))
      .onConflict((conflict) => conflict.doNothing())
      .execute();
    bytes = 0;
  }
}

/** -1 where there is none. */
export async function highestRef(db: Db, owner: string): Promise<number> {
  const row = await db
    .selectFrom("originals")
    .select("ref")
    .where("archive", "=", selectKey(db, owner))
    .orderBy("ref", "desc")
    .limit(1)
    .executeTakeFirst();
  return row?.ref ?? -1;
}

/** `q` is text, never syntax. A hit holds every word of it. */
export function searchOriginals(
  database: Database,
  owner: string,
  { q, limit = DEFAULT_HITS, fromRef = 0 }: { q: string; limit?: number | undefined; fromRef?: number | undefined },
): Promise<Hit[]> {
  return database.read(async (db) => {
    const archive = await keyOf(db, owner);
    if (archive === undefined) return [];
    const range = { archive, from: Math.max(0, fromRef), to: await highestRef(db, owner) };
    const found = await search(db, database.dialect, range, q, limit);
    return found.map(({ ref, role, snippet }) => ({ ref, role, snippet }));
  });
}

export async function readOriginal(
  { db }: Database,
  owner: string,
  ref: number,
  { offset = 0, length = PAGE_LENGTH }: { offset?: number | undefined; length?: number | undefined } = {},
): Promise<Page> {
  const query = db.selectFrom("originals").select(["role", "text"]).where("archive", "=", selectKey(db, owner));
  const row = Number.isInteger(ref) && Math.abs(ref) <= LAST_REF && (await query.where("ref", "=", ref).execute())[0];
  if (!row) throw new KeepfoldError("NOT_FOUND", `no message is stored under the reference ${ref}`);
  const whole = row.text.toString();
  const start = head(whole, offset).length;
  const text = head(whole.slice(start), length);
  const end = start + text.length;
  return { ref, role: row.role, text, next: end < whole.length ? end : null };
}

/** The originals and their terms go with it. Call `Database.scrub` once the transaction has ended. */
export async function eraseArchive(db: Db, owner: string): Promise<void> {
  await db.deleteFrom("archives").where("owner", "=", owner).execute();
}
