import type { Originals } from "../compactor/originals.js";
import { KeepfoldError } from "../error.js";
import { type Database, openDatabase } from "../store/database.js";
import { answer } from "./answer.js";
import { PAGE_LENGTH } from "./archive.js";
import { coded } from "./coded.js";
import { eraseHistory, type History, listHistories, storeHistory } from "./histories.js";
import { Reader, type RecallHit, type RecallPage } from "./reader.js";
import { DEFAULT_HITS } from "./search.js";
import { extentsOf, ownedBy, type Source } from "./source.js";
import { StoredFolds } from "./stored-folds.js";

/** Several are for a history that was compacted, kept in that form and compacted again. */
type Sources = Source | readonly Source[];

export interface Store extends Originals {
  /**
   * Runs the recall tool. `input` is the call's arguments, as an object or as JSON; the text goes into its result.
   * `length` is about the most characters to return. Default: 8,000.
   */
  recall(from: Sources, input: unknown, options?: { length?: number | undefined }): Promise<string>;
  /** The messages that hold every word of `query`. Default `limit`: 10. */
  search(from: Sources, query: string, options?: { limit?: number | undefined }): Promise<RecallHit[]>;
  /** One page of a message, or a `NOT_FOUND` error. */
  read(from: Sources, ref: string, options?: { offset?: number | undefined }): Promise<RecallPage>;
  list(): Promise<History[]>;
  /** Removes originals, their index and the folds that quote them for good, and gives the number of histories that went. */
  erase(what: Source): Promise<number>;
  close(): Promise<void>;
}

/**
 * Opens an SQLite file or a `postgres://` URL to hold what folds remove.
 *
 * @example
 * const store = await openStore("keepfold.db");
 * const { request, fold } = await createCompactor({ store }).prepare({ ...body, tools: [recallTool("anthropic")] });
 * const text = await store.recall(fold, call.input); // when the model calls the tool
 */
export async function openStore(location: string): Promise<Store> {
  if (typeof location !== "string") throw new KeepfoldError("INVALID_OPTION", "openStore() needs a path or a URL");
  return storeOn(await openDatabase(location));
}

const databases = new WeakMap<object, Database>();

/** The database under a store that `openStore` gave. */
export const databaseOf = (store: Originals | undefined): Database | undefined => store && databases.get(store);

export function storeOn(database: Database): Store {
  const reading = <Value>(from: Sources, work: (reader: Reader) => Promise<Value>) =>
    coded(async () => {
      const extents = await Promise.all([from].flat().map((source) => extentsOf(database.db, source)));
      return work(new Reader(database, extents.flat()));
    });

  const store: Store = {
    folds: new StoredFolds(database),
    keep: (messages, conversation) => storeHistory(database, messages, conversation),
    recall: (from, input, { length = PAGE_LENGTH } = {}) =>
      reading(from, (reader) => answer(reader, input, atLeast(100, "length", length))),
    search: (from, query, { limit = DEFAULT_HITS } = {}) =>
      reading(from, (reader) => reader.search(String(query), Math.min(1000, atLeast(1, "limit", limit)))),
    read: (from, ref, { offset = 0 } = {}) =>
      reading(from, (reader) => reader.read(String(ref), { offset: atLeast(0, "offset", offset) })),
    list: () => coded(() => listHistories(database.db)),
    erase: (what) =>
      coded(async () => {
        const ids = await ownedBy(database.db, what);
        for (const id of ids) await eraseHistory(database, id);
        await database.scrub();
        return ids.length;
      }),
    close: () => database.close(),
  };
  databases.set(store, database);
  return store;
}

function atLeast(least: number, name: string, value: number): number {
  if (Number.isInteger(value) && value >= least) return value;
  throw new KeepfoldError("INVALID_OPTION", `\`${name}\` must be a whole number, ${least} or more`);
}
