import { randomBytes } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import type { Recorded } from "../formats/read-transcript.js";
import type { Database, Db, Dialect } from "../store/database.js";
import { eraseArchive, insertOriginals } from "./archive.js";

// The library has no session ids: a history is known by its content. Each stored one is a single line of messages that
// only ever grows at its end. One that is edited or branches starts another, so no number ever changes its meaning.

/** One stored history. */
export interface History {
  readonly id: string;
  /** The `conversation` option that it was stored under. */
  readonly conversation: string | null;
  readonly messages: number;
  readonly updatedAt: string;
}

const BATCH = 1000;
/** SQLite has one writer at a time, so a long history is stored in stretches, with a turn for the others between them. */
const STRETCH = 2_000_000;
const PAUSE_MS = 50;

export const ownerOf = (id: string): string => `history ${id}`;
export const columnFor = (conversation: string | undefined): string => JSON.stringify(conversation ?? null);

/** The histories that go through the message with this hash, and so share everything before it. */
export const passingThrough = (db: Db, conversation: string | undefined, hash: string) =>
  db
    .selectFrom("prefixes")
    .innerJoin("histories", "histories.archive", "prefixes.archive")
    .select(["histories.archive", "id", "head", "ref"])
    .where("hash", "=", hash)
    .where("conversation", "=", columnFor(conversation));

export async function storeHistory(database: Database, messages: readonly Recorded[], conversation?: string) {
  const head = messages.at(-1)?.hash;
  const isStored = async (db: Db) => !head || (await passingThrough(db, conversation, head).limit(1).execute())[0];
  for (let stored = 0; !(await isStored(database.db)); ) {
    if (stored > 0) await setTimeout(PAUSE_MS);
    await database.write(`history ${columnFor(conversation)} ${messages[0]?.hash}`, async (db) => {
      if (!(await isStored(db))) stored = await extend(db, database.dialect, messages, { conversation, stored });
    });
  }
}

interface Progress {
  readonly conversation: string | undefined;
  /** Where the last stretch ended, though another writer may have gone on since. */
  readonly stored: number;
}

/** Stores the next stretch of a history, and gives the number of messages that it then has. */
async function extend(db: Db, dialect: Dialect, messages: readonly Recorded[], progress: Progress): Promise<number> {
  const { conversation } = progress;
  const { archive, messages: stored } =
    (await continued(db, messages.slice(Math.max(0, progress.stored - 1), progress.stored), conversation)) ??
    (await continued(db, messages, conversation)) ??
    (await start(db, conversation));
  let length = 0;
  const added = messages.slice(stored, stored + BATCH).flatMap((message, index) => {
    const fits = length < STRETCH;
    length += message.length;
    return fits ? { ref: stored + index, message } : [];
  });
  await insertOriginals(db, dialect, archive, added);
  const rows = added.map(({ ref, message }) => ({ archive, ref, hash: message.hash }));
  await db.insertInto("prefixes").values(rows).execute();
  const grown = { head: rows.at(-1)?.hash, messages: stored + rows.length, updated_at: Date.now() };
  await db.updateTable("histories").set(grown).where("archive", "=", archive).execute();
  return grown.messages;
}

/** The folds that reach into it go too, since their notes quote it. Call `Database.scrub` afterwards. */
export function eraseHistory(database: Database, id: string): Promise<void> {
  return database.write("erase histories", async (db) => {
    const history = await db.selectFrom("histories").selectAll().where("id", "=", id).executeTakeFirst();
    if (!history) return;
    const hashes = db.selectFrom("prefixes").select("hash").where("archive", "=", history.archive);
    await db
      .deleteFrom("folds")
      .where("conversation", "=", history.conversation)
      .where("reach_hash", "in", hashes)
      .execute();
    await eraseArchive(db, ownerOf(id));
  });
}

/** The longest stored history that these messages go on from. */
async function continued(db: Db, messages: readonly Recorded[], conversation: string | undefined) {
  for (let end = messages.length; end > 0; end -= BATCH) {
    const heads = messages.slice(Math.max(0, end - BATCH), end).map(({ hash }) => hash);
    const found = await db
      .selectFrom("histories")
      .select(["archive", "messages"])
      .where("conversation", "=", columnFor(conversation))
      .where("head", "in", heads)
      .orderBy("messages", "desc")
      .executeTakeFirst();
    if (found) return found;
  }
  return undefined;
}

async function start(db: Db, conversation: string | undefined) {
  const id = randomBytes(8).toString("hex");
  const owner = ownerOf(id);
  const { key } = await db.insertInto("archives").values({ owner }).returning("key").executeTakeFirstOrThrow();
  const row = { archive: key, id, conversation: columnFor(conversation), head: "", messages: 0, updated_at: 0 };
  await db.insertInto("histories").values(row).execute();
  return row;
}

/** Newest first. */
export async function listHistories(db: Db): Promise<History[]> {
  const rows = await db.selectFrom("histories").selectAll().orderBy("updated_at", "desc").execute();
  return rows.map(({ id, conversation, messages, updated_at }) => ({
    id,
    conversation: JSON.parse(conversation),
    messages,
    updatedAt: new Date(updated_at).toISOString(),
  }));
}
