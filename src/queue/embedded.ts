import type { Db } from "../store/database.js";
import { Consumers } from "./consumers.js";
import { type Delivery, pull } from "./pull.js";
import type { Queue } from "./queue.js";

/** How soon a message from another process is noticed. */
const POLL_MS = 200;
/** A message whose consumer died is offered again after this long. */
const HIDDEN_MS = 10 * 60_000;

/** A table in the SQLite file. Closing the queue leaves the database open. */
export function embeddedQueue(db: Db, onError: (error: unknown) => void): Queue {
  const consumers = new Consumers();
  const sleepers = new Set<() => void>();
  let sent = 0;

  const sleep = (signal: AbortSignal) =>
    new Promise<void>((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        signal.removeEventListener("abort", wake);
        sleepers.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, POLL_MS);
      signal.addEventListener("abort", wake);
      sleepers.add(wake);
    });

  async function receive(most: number, signal: AbortSignal): Promise<Delivery[]> {
    const [now, sentBefore] = [Date.now(), sent];
    const visible = db
      .selectFrom("queue")
      .select("id")
      .where("visible_at", "<=", now)
      .orderBy("visible_at")
      .limit(most);
    // Looking first keeps an idle worker away from the write lock.
    if (!(await visible.executeTakeFirst())) {
      if (sent === sentBefore && !signal.aborted) await sleep(signal);
      return [];
    }
    const rows = await db
      .updateTable("queue")
      .set({ visible_at: now + HIDDEN_MS })
      .where("id", "in", visible)
      .returning(["id", "body"])
      .execute();
    return rows.map(({ id, body }) => ({
      json: body,
      remove: () => db.deleteFrom("queue").where("id", "=", id).execute(),
    }));
  }

  return {
    async send(body) {
      await db
        .insertInto("queue")
        .values({ body: JSON.stringify(body), visible_at: Date.now() })
        .execute();
      sent++;
      for (const wake of sleepers) wake();
    },
    consume: async (handle, { concurrency }) =>
      consumers.start((signal) => pull({ receive, handle, concurrency, signal, onError })),
    close: () => consumers.stop(),
  };
}
