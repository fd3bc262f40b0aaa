import { KeepfoldError } from "../error.js";
import type { Api } from "../service/api.js";
import { carriedBy } from "../service/carried.js";
import { indexSession } from "../service/index-session.js";
import { memoryOf } from "../service/memory.js";
import { runOf } from "../service/runs.js";
import { archiveOf, findSession, foldedMessages, formatNamed, positionOf } from "../service/sessions.js";
import type { Database, Db } from "../store/database.js";
import { archiveReader } from "./archive-reader.js";
import type { Source } from "./data.js";
import { listSessions } from "./service-sessions.js";
import { measureRecord, stepsOf } from "./service-steps.js";
import { spansOf } from "./spans.js";

const BASIS =
  "Sizes are o200k tokens of messages alone, split into kinds by length. The service keeps only the newest memory, so the last turn shows the context as it is now, and earlier folds are drawn from the times of their runs.";
const NO_COST =
  "The service does not see your calls to the model, and does not record what a summariser spends, so it cannot say what folding costs or saves.";

/** One tenant's sessions. Each is looked up under the tenant's name, which is all that keeps tenants apart. */
export function serviceSource(database: Database, tenant: string, api: Api): Source {
  async function stateOf(db: Db, id: string) {
    const session = await findSession(db, tenant, id);
    return {
      session,
      memory: await memoryOf(db, session.scope),
      last: await positionOf(db, session.key),
      cleared: (await positionOf(db, session.key, session.clearedThrough)).messages,
      folded: await foldedMessages(db, session),
      carried: (await carriedBy(db, session.key)).map(({ number }) => number),
    };
  }

  return {
    overview: ({ q }) => listSessions(database.db, tenant, q),

    async session({ session: id }) {
      const { session, memory, last, folded, carried } = await database.read((db) => stateOf(db, id));
      const commits = await database.db
        .selectFrom("runs")
        .select("updated_at")
        .where("scope", "=", session.scope)
        .where("status", "=", "succeeded")
        .orderBy("version")
        .execute();
      const foldTimes = commits.map(({ updated_at }) => updated_at);
      const record = await measureRecord(database.db, session.key, formatNamed(last.format));
      return {
        title: id,
        facts: [`agent ${session.agent}`, `subject ${session.subject}`, `user ${session.user}`],
        unit: "turn",
        basis: BASIS,
        ...stepsOf(record, { foldTimes, folded, carried, note: memory.fold?.tokens ?? 0 }),
        cost: NO_COST,
        runs: (await api.runs(id)).runs,
      };
    },

    async view({ session: id }) {
      const { memory, last, cleared, folded, carried } = await database.read((db) => stateOf(db, id));
      const fates = Array.from({ length: last.messages }, (_, at) => {
        if (at < cleared) return { fate: "cleared", reason: "in neither context nor memory" } as const;
        if (carried.includes(at)) return { fate: "kept", reason: "system" } as const;
        return at < folded
          ? ({ fate: "folded", reason: "in the memory" } as const)
          : ({ fate: "kept", reason: "active" } as const);
      });
      return { note: memory.fold?.text ?? "", spans: spansOf(fates), remarks: [] };
    },

    ...archiveReader(database, async ({ session: id }) => {
      const session = await findSession(database.db, tenant, id);
      await indexSession(database, session);
      return { owner: archiveOf(session), to: (await positionOf(database.db, session.key)).messages - 1 };
    }),

    async retry({ session: id }) {
      // On a page that has gone stale, the button must not start a fold that nobody asked for.
      const run = await runOf(database.db, await findSession(database.db, tenant, id));
      if (run?.status !== "failed") throw new KeepfoldError("CONFLICT", "this session has no failed run to retry");
      await api.compact(id);
    },
  };
}
