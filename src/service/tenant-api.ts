import { randomUUID } from "node:crypto";
import { name, parse, pathName } from "../validate.js";
import type { SessionApi } from "./api.js";
import * as schemas from "./api.js";
import type { Appender } from "./append.js";
import { contextOf } from "./context.js";
import type { Env } from "./env.js";
import { clearSession, eraseScope, eraseSession } from "./forget.js";
import { memoryOf } from "./memory.js";
import { pageOfTurns } from "./page-of-turns.js";
import { read, search } from "./recall.js";
import { describeRun } from "./runs.js";
import { scopeKeyOf } from "./scope.js";
import { findSession, openSession } from "./sessions.js";
import { requestFold } from "./trigger.js";

const LISTED_RUNS = 100;

/** Every method finds its session under the tenant's name, which is all that keeps tenants apart. */
export function tenantApi(env: Env, appender: Appender, tenant: string): SessionApi {
  const { database } = env;
  const { db } = database;
  const checked = (id: string) => parse("id", pathName, id);
  const find = (id: string) => findSession(db, tenant, checked(id));
  const within = (where: unknown) => ({ ...parse("scope", schemas.scope, where), tenant });

  return {
    async openSession(id, where) {
      const { agent, subject, user, createdAt } = await openSession(database, checked(id), within(where));
      return { id, agent, subject, user, createdAt: new Date(createdAt).toISOString() };
    },

    append: async (id, turn, key = randomUUID()) =>
      appender.append(tenant, checked(id), parse("turn", schemas.newTurn, turn), parse("idempotency key", name, key)),

    async turns(id, query = {}) {
      const { limit = 100, after = 0 } = parse("query", schemas.turnsQuery, query);
      return pageOfTurns(db, (await find(id)).key, after, limit);
    },

    context: async (id, query = {}) =>
      contextOf(database, tenant, checked(id), parse("query", schemas.contextQuery, query)),

    async memory(id) {
      const { version, fold } = await memoryOf(db, (await find(id)).scope);
      return { version, text: fold?.text ?? "", tokens: fold?.tokens ?? 0 };
    },

    async runs(id) {
      const { scope } = await find(id);
      const rows = await db
        .selectFrom("runs")
        .selectAll()
        .where("scope", "=", scope)
        .orderBy("version", "desc")
        .limit(LISTED_RUNS)
        .execute();
      return { runs: rows.reverse().map(describeRun) };
    },

    async compact(id) {
      const run = await requestFold(env, await find(id));
      return { run: run ? describeRun(run) : null };
    },

    async clear(id) {
      const session = await find(id);
      return { memoryVersion: (await clearSession(env, session)) ?? session.version };
    },

    async search(id, query) {
      const { q, limit = 10 } = parse("query", schemas.searchQuery, query);
      return { hits: await search(database, await find(id), q, limit) };
    },

    async read(id, ref, query = {}) {
      const { offset = 0 } = parse("query", schemas.readQuery, query);
      return read(database, await find(id), parse("ref", schemas.original.shape.ref, ref), offset);
    },

    eraseSession: async (id) => eraseSession(env, await find(id)),
    eraseScope: async (where) => eraseScope(env, scopeKeyOf(within(where))),
  };
}
