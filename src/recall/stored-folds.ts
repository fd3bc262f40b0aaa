import type { Selectable } from "kysely";
import { LRUCache } from "lru-cache";
import type { Folds, FoldsOfHistory, Owner } from "../compactor/folds.js";
import { EMPTY_DIGEST } from "../digest/digest.js";
import { type Fold, startsWith } from "../fold/fold.js";
import { parseFold } from "../fold/parse-fold.js";
import { reachOf } from "../fold/references.js";
import type { Recorded, Transcript } from "../formats/read-transcript.js";
import type { Database } from "../store/database.js";
import type { FoldRow } from "../store/proxy-schema.js";
import { coded } from "./coded.js";
import { columnFor } from "./histories.js";
import {
  hasDistinctCalls,
  OPENING,
  openingOf,
  relabel,
  shortenedSince,
  skeletonKey,
  skeletonsOf,
  type Trace,
  traceOf,
} from "./skeleton.js";

const HEAD = ["key", "seen_count", "seen_hash", "revision", "covers_count", "covers_hash", "skeleton"] as const;
type Head = Pick<Selectable<FoldRow>, (typeof HEAD)[number]>;

interface Loaded {
  readonly fold: Fold;
  readonly traces: readonly Trace[];
}

const CACHED_CHARACTERS = 6_000_000;

const wasMadeOn = (messages: readonly Recorded[], { seen_count: count, seen_hash: hash }: Head) =>
  startsWith(messages, { count, hash });

/** Folds in a database, where they outlive a process and all processes agree on them. */
export class StoredFolds implements Folds {
  readonly #loaded = new LRUCache<number, Loaded>({ maxSize: CACHED_CHARACTERS });

  /** With `light`, folds in use are held without their digests, for a caller that only applies them. */
  constructor(
    private readonly database: Database,
    private readonly options: { readonly light?: boolean } = {},
  ) {}

  of(read: Transcript, owner: Owner): Promise<FoldsOfHistory> {
    return coded(async () => {
      const heads = await this.#candidates(read.messages, owner);
      const exact = heads.find((head) => wasMadeOn(read.messages, head));
      const newer = heads.filter(({ seen_count }) => seen_count > (exact?.seen_count ?? 0));
      const alike = await this.#bySkeleton(read, newer, owner);
      const transcript = alike?.transcript ?? read;
      const { messages } = transcript;
      const own = alike?.head ?? exact;
      // Only a rewind would want the earlier ones again.
      for (const head of heads) if (head !== own && wasMadeOn(messages, head)) this.#loaded.delete(head.key);
      let revision = own?.seen_count === messages.length ? own.revision + 1 : 0;
      const covers = ({ covers_count: count, covers_hash: hash }: Head) =>
        count > 0 && startsWith(messages, { count, hash });
      const fold = alike?.fold ?? (await this.#load(exact))?.fold;
      return {
        transcript,
        own: fold,
        whole: this.options.light
          ? async () => {
              const whole = await coded(() => this.#read(own));
              return fold && whole && { ...fold, digest: whole.fold.digest };
            }
          : undefined,
        covering: async () => {
          const [widest] = heads.filter(covers).sort((a, b) => b.covers_count - a.covers_count);
          return (await coded(() => this.#read(widest)))?.fold;
        },
        commit: (fold) => coded(() => this.#insert(fold, revision++, messages, owner)),
      };
    });
  }

  /** The folds of all histories that open as this one does, newest first. */
  async #candidates(messages: readonly Recorded[], { conversation }: Owner): Promise<Head[]> {
    const heads = await this.database.db
      .selectFrom("folds")
      .select([...HEAD, "conversation"])
      .where("opening", "in", ["", ...skeletonsOf(messages, OPENING)])
      .execute();
    // Not in the query, where it would draw SQLite to the index that begins with it.
    const column = columnFor(conversation);
    return heads
      .filter((head) => head.conversation === column)
      .sort((a, b) => b.seen_count - a.seen_count || b.revision - a.revision);
  }

  async #bySkeleton(read: Transcript, heads: readonly Head[], { credential }: Owner) {
    const possible = heads.filter(({ skeleton, seen_count }) => skeleton && seen_count <= read.messages.length);
    if (!credential || !possible[0]) return undefined;
    const skeletons = skeletonsOf(read.messages, possible[0].seen_count);
    for (const head of possible) {
      if (head.skeleton !== skeletonKey(credential, skeletons[head.seen_count - 1])) continue;
      const loaded = await this.#load(head);
      const shortened = loaded && shortenedSince(read.messages, loaded.traces);
      if (!shortened) continue;
      // A cut names a part by its place, which the client's own shortening may have moved.
      const cuts = loaded.fold.cuts.filter(({ message }) => !shortened.has(message));
      const fold = cuts.length < loaded.fold.cuts.length ? { ...loaded.fold, cuts } : loaded.fold;
      return { head, fold, transcript: relabel(read, loaded.traces) };
    }
    return undefined;
  }

  /** Undefined if it has been erased since it was listed. */
  async #read(head: { key: number } | undefined): Promise<Loaded | undefined> {
    if (!head) return undefined;
    const query = this.database.db.selectFrom("folds").select(["fold", "traces"]).where("key", "=", head.key);
    const row = await query.executeTakeFirst();
    return row && { fold: parseFold(JSON.parse(row.fold)), traces: JSON.parse(row.traces ?? "[]") };
  }

  async #load(head: Head | undefined): Promise<Loaded | undefined> {
    const cached = head && this.#loaded.get(head.key);
    const whole = cached ? undefined : await this.#read(head);
    if (!head || !whole) return cached;
    // The next summary goes on from the last, ahead of the fold.
    const entries = whole.fold.digest.entries.filter(({ voice }) => voice === "summary");
    const loaded = this.options.light
      ? { ...whole, fold: { ...whole.fold, digest: { ...EMPTY_DIGEST, entries } } }
      : whole;
    this.#loaded.set(head.key, loaded, { size: JSON.stringify(loaded).length });
    return loaded;
  }

  async #insert(fold: Fold, revision: number, messages: readonly Recorded[], { conversation, credential }: Owner) {
    const { db } = this.database;
    const { seen, covers } = fold;
    const identity = { conversation: columnFor(conversation), seen_hash: seen.hash, revision };
    const isTraced = credential && hasDistinctCalls(messages);
    const inserted = await db
      .insertInto("folds")
      .values({
        ...identity,
        opening: openingOf(messages),
        seen_count: seen.count,
        covers_count: covers.count,
        covers_hash: covers.hash,
        reach_hash: reachOf(fold).hash,
        skeleton: isTraced ? skeletonKey(credential, skeletonsOf(messages, seen.count).at(-1)) : null,
        traces: isTraced ? JSON.stringify(messages.map(traceOf)) : null,
        used_at: Date.now(),
        fold: JSON.stringify({ ...fold, conversation }),
      })
      .onConflict((conflict) => conflict.doNothing())
      .returning("key")
      .executeTakeFirst();
    if (inserted) return undefined;
    const rival = db
      .selectFrom("folds")
      .select("key")
      .where((eb) => eb.and(identity));
    return (await this.#read(await rival.executeTakeFirst()))?.fold;
  }
}
