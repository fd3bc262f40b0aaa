import { sql } from "kysely";
import { KeepfoldError } from "../error.js";
import type { Database, Db } from "../store/database.js";
import { archiveReader } from "./archive-reader.js";
import { MOST, type Source } from "./data.js";
import { holds } from "./holds.js";
import { type Priced, proxyCost, wasAnswered } from "./proxy-cost.js";
import { reachAt, viewAt } from "./proxy-folds.js";

const titleOf = ({ title, session }: { title: string | null; session: string }): string =>
  JSON.parse(title ?? "null") || `Session ${session.slice(0, 8)}`;

/** Each session's last exchange. Only some exchanges carry the title. */
const newestOfEach = (db: Db) =>
  db
    .selectFrom("exchanges")
    .select(["key", "session", "model", "format", "messages", "at", "status"])
    .select((eb) =>
      eb
        .selectFrom("exchanges as titled")
        .select("titled.title")
        .whereRef("titled.session", "=", "exchanges.session")
        .where("titled.title", "is not", null)
        .orderBy("titled.key")
        .limit(1)
        .as("title"),
    )
    .where(
      "key",
      "in",
      db
        .selectFrom("exchanges")
        .select((eb) => eb.fn.max("key").as("key"))
        .groupBy("session"),
    );

export function proxySource(database: Database): Source {
  const { db, dialect } = database;
  // A report lists every message, and only its spend is needed here. PostgreSQL's JSON types refuse some valid JSON.
  const made =
    dialect === "sqlite" ? sql<string | null>`json_remove(report, '$.messages')` : sql<string | null>`report`;

  return {
    async overview({ q }) {
      const rows = await db
        .selectFrom(newestOfEach(db).as("newest"))
        .selectAll()
        .$if(q !== "", (query) =>
          query.where((eb) =>
            eb.or(["title", "model", "session"].map((column) => holds(column, JSON.stringify(q).slice(1, -1)))),
          ),
        )
        .orderBy("key", "desc")
        .limit(MOST.sessions + 1)
        .execute();
      const sessions = rows.slice(0, MOST.sessions).map((row) => ({
        id: row.session,
        title: titleOf(row),
        detail: JSON.parse(row.model) ?? row.format,
        messages: row.messages,
        at: row.at,
        isFailing: !wasAnswered(row),
      }));
      return { origin: "proxy", sessions, hasMore: rows.length > MOST.sessions };
    },

    async session({ session }) {
      const rows = await db
        .selectFrom("exchanges")
        .select(["key", "session", "at", "format", "model", "status", "budget", "fold_hash", "title", "kinds"])
        .select(["tokens_before", "tokens_after", "prompt_tokens", "cache_read_tokens", "cache_write_tokens"])
        .select(["output_tokens", made.as("made")])
        .where("session", "=", session)
        .orderBy("key")
        .execute();
      const exchanges = rows.map((row) => {
        const model: Priced["model"] = JSON.parse(row.model);
        const { summary, summarizer } = JSON.parse(row.made ?? "{}");
        return { ...row, model, made: row.made === null ? undefined : { summary, summarizer } };
      });
      const last = exchanges.at(-1);
      if (!last) throw new KeepfoldError("NOT_FOUND", "there is no such session");
      // A history that had to be folded harder has several reports, of which the last is the fold that stands.
      const folds = new Map(
        exchanges.flatMap(({ made, fold_hash, key }, step) => (made ? [[fold_hash, { step, view: `${key}` }]] : [])),
      );
      return {
        title: titleOf(rows.find(({ title }) => title) ?? last),
        facts: [...new Set(exchanges.flatMap(({ model }) => model ?? [])), last.format],
        unit: "request",
        basis: "Sizes are keepfold's own counts, which lean high until the provider's usage has calibrated them.",
        steps: exchanges.map((each) => ({
          at: each.at,
          kinds: JSON.parse(each.kinds),
          full: each.tokens_before,
          budget: each.budget || undefined,
          reported: each.prompt_tokens ?? undefined,
          failure: wasAnswered(each) ? undefined : each.status ? `answered with ${each.status}` : "not answered",
        })),
        folds: [...folds.values()].sort((a, b) => a.step - b.step),
        cost: await proxyCost(exchanges),
      };
    },

    view: (place) => viewAt(db, place),
    ...archiveReader(database, (place) => reachAt(db, place)),
  };
}
