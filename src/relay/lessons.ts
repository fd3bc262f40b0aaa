import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Db } from "../store/database.js";

/** What providers' answers have taught. Shared through the database, so that all processes plan alike. */
export interface Lessons {
  /** The lesson under the first key that has one. */
  get<Value>(keys: readonly string[], maxAge?: number): Promise<Value | undefined>;
  set(key: string, value: unknown): Promise<void>;
}

export function lessonsInMemory(): Lessons {
  const lessons = new LRUCache<string, { value: unknown; at: number }>({ max: 10_000 });
  return {
    get: async <Value>(keys: readonly string[], maxAge = Date.now()) =>
      keys.map((key) => lessons.get(key)).find((found) => found && found.at > Date.now() - maxAge)?.value as Value,
    set: async (key, value) => void lessons.set(key, { value, at: Date.now() }),
  };
}

const columnFor = (key: string) => hash("sha256", key, "base64url");

export const lessonsIn = (db: Db): Lessons => ({
  async get(keys, maxAge = Date.now()) {
    const wanted = keys.map(columnFor);
    const rows = await db
      .selectFrom("lessons")
      .select(["key", "value"])
      .where("key", "in", wanted)
      .where("learned_at", ">", Date.now() - maxAge)
      .execute();
    const [first] = wanted.flatMap((key) => rows.filter((row) => row.key === key));
    return first && JSON.parse(first.value);
  },
  async set(key, value) {
    const lesson = { value: JSON.stringify(value), learned_at: Date.now() };
    await db
      .insertInto("lessons")
      .values({ key: columnFor(key), ...lesson })
      .onConflict((conflict) => conflict.column("key").doUpdateSet(lesson))
      .execute();
  },
});
