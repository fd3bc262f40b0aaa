import { columnFor } from "../recall/histories.js";
import { learn } from "../relay/learn.js";
import { lessonsIn } from "../relay/lessons.js";
import type { Notice } from "../relay/notice.js";
import type { Ending, Ticket } from "../relay/plan.js";
import type { Database, Db } from "../store/database.js";
import { CONVERSATION } from "./settings.js";

interface Entry {
  readonly ticket: Ticket;
  readonly ending: Ending;
}

/** A fold in use is kept from expiring. Marking it rewrites its row, so that is not done on every request. */
const MARK_EVERY_MS = 10 * 60 * 1000;
const MOST_WAITING = 10_000;

/** Records exchanges and their lessons. Those that end while one transaction is written share the next. */
export class Journal {
  #waiting: Entry[] = [];
  #writing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly database: Database,
    private readonly run: string | undefined,
  ) {}

  async file(ticket: Ticket, ending: Ending): Promise<Notice[]> {
    if (this.#waiting.length >= MOST_WAITING) throw new Error("the database is too far behind");
    if (this.#waiting.push({ ticket, ending }) > 1) return [];
    const written = this.#writing
      .then(() => new Promise(setImmediate))
      .then(() => this.#write(this.#waiting.splice(0)));
    this.#writing = written.catch(() => undefined);
    return written;
  }

  async idle(): Promise<void> {
    await this.#writing;
  }

  #write(entries: readonly Entry[]): Promise<Notice[]> {
    return this.database.write("journal", async (db) => {
      const notices: Notice[] = [];
      for (const entry of entries) {
        notices.push(...(await learn(lessonsIn(db), entry.ticket, entry.ending)));
        await this.#insert(db, entry);
        await markUsed(db, entry.ticket);
      }
      return notices;
    });
  }

  async #insert(db: Db, { ticket: { exchange, earlierSession }, ending: { status, usage } }: Entry): Promise<void> {
    if (earlierSession) {
      await db
        .updateTable("exchanges")
        .set({ session: exchange.session })
        .where("session", "=", earlierSession)
        .execute();
    }
    await db
      .insertInto("exchanges")
      .values({
        ...exchange,
        run: this.run ?? null,
        status,
        prompt_tokens: whole(usage.prompt),
        cache_read_tokens: whole(usage.cacheRead),
        cache_write_tokens: whole(usage.cacheWrite),
        output_tokens: whole(usage.output),
      })
      .execute();
  }
}

/** A provider's figure is not always one that a column takes. */
const whole = (tokens = -1): number | null => (tokens >= 0 && tokens < 2 ** 31 - 1 ? Math.round(tokens) : null);

async function markUsed(db: Db, { exchange, reach }: Ticket): Promise<void> {
  if (!exchange.fold_hash || !reach) return;
  const now = Date.now();
  await db
    .updateTable("folds")
    .set({ used_at: now })
    .where("conversation", "=", columnFor(CONVERSATION))
    .where("seen_hash", "=", exchange.fold_hash)
    .where("used_at", "<", now - MARK_EVERY_MS)
    .execute();
  // A new fold may rest on originals that were stored long ago.
  await db
    .updateTable("histories")
    .set({ updated_at: now })
    .where("archive", "in", db.selectFrom("prefixes").select("archive").where("hash", "=", reach.covers.hash))
    .where("updated_at", "<", now - MARK_EVERY_MS)
    .execute();
}
