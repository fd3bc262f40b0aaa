import type { Db } from "../store/database.js";
import { MOST, type Overview } from "./data.js";
import { holds } from "./holds.js";

/** A tenant's newest sessions, after those whose fold has failed. */
export async function listSessions(db: Db, tenant: string, q: string): Promise<Overview> {
  const chosen = db
    .selectFrom("sessions")
    .leftJoin("memories", "memories.scope", "sessions.scope")
    .leftJoin("runs", (join) =>
      join
        .onRef("runs.scope", "=", "sessions.scope")
        .on((eb) => eb("runs.version", "=", eb.fn.coalesce("memories.version", eb.lit(1)))),
    )
    .select(["key", "sessions.id", "agent", "subject", "user_id", "sessions.created_at", "runs.updated_at"])
    .select((eb) => eb.case().when("runs.status", "=", "failed").then(1).else(0).end().as("failing"))
    .select("memories.version")
    .where("tenant", "=", tenant)
    .$if(q !== "", (query) =>
      query.where((eb) => eb.or(["sessions.id", "agent", "subject", "user_id"].map((column) => holds(column, q)))),
    )
    .orderBy("failing", "desc")
    .orderBy("key", "desc")
    .limit(MOST.sessions + 1);
  const rows = await db
    .selectFrom(chosen.as("chosen"))
    .leftJoin("turns", (join) =>
      join.onRef("turns.session", "=", "chosen.key").on("turns.seq", "=", (eb) =>
        eb
          .selectFrom("turns as each")
          .select((inner) => inner.fn.max("each.seq").as("seq"))
          .whereRef("each.session", "=", "chosen.key"),
      ),
    )
    .selectAll("chosen")
    .select(["messages_through", "turns.created_at as turn_at"])
    .orderBy("failing", "desc")
    .orderBy("key", "desc")
    .execute();
  const sessions = rows.slice(0, MOST.sessions).map((row) => ({
    id: row.id,
    title: row.id,
    detail: [row.agent, row.subject, row.user_id].join(" · "),
    messages: row.messages_through ?? 0,
    at: row.turn_at ?? row.created_at,
    isFailing: row.failing === 1,
    revision: `${row.version} ${row.updated_at}`,
  }));
  return { origin: "service", sessions, hasMore: rows.length > MOST.sessions };
}
