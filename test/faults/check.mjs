import { isDeepStrictEqual } from "node:util";
import { SETTINGS } from "./faulty-service.mjs";
import { rangesThrough, readLedger, showRanges, turnOf } from "./ledger.mjs";

/** The rows that the check needs, from one snapshot. */
export const readTables = (database) =>
  database.read(async (db) => {
    const tables = {};
    for (const name of ["sessions", "turns", "marks", "memories", "runs"]) {
      tables[name] = await db.selectFrom(name).selectAll().execute();
    }
    return tables;
  });

/**
 * Every broken promise, in words. `acknowledged` is each session's number of turns as its client knows it, and
 * `successes` are the folds that workers said they had written.
 */
export function* check(tables, { acknowledged, successes }) {
  for (const session of tables.sessions) yield* checkSession(tables, session, acknowledged.get(session.id));
  for (const id of acknowledged.keys()) {
    if (!tables.sessions.some((session) => session.id === id)) yield `lost session: ${id}`;
  }
  for (const scope of new Set(tables.sessions.map((session) => session.scope))) yield* checkScope(tables, scope);

  const unclaimed = new Map(tables.runs.map((run) => [run.id, run]));
  for (const { runId, attempt } of successes) {
    const run = unclaimed.get(runId);
    if (!unclaimed.delete(runId)) yield `double fold: run ${runId} succeeded twice, or is gone`;
    else if (run.attempts !== attempt) yield `broken fence: attempt ${attempt} of ${run.attempts} wrote run ${runId}`;
  }
}

function* checkSession({ turns, marks, memories }, { key, id, scope }, acknowledged) {
  const record = new Map(turns.filter((turn) => turn.session === key).map((turn) => [turn.seq, turn.messages]));
  for (let seq = 1; seq <= acknowledged; seq++) {
    if (!isDeepStrictEqual(JSON.parse(record.get(seq) ?? "null"), turnOf(id, seq))) yield `lost turn: ${seq} of ${id}`;
  }
  if (record.size > acknowledged) yield `extra turns: ${id} has ${record.size} and sent ${acknowledged}`;

  const through = marks.find((mark) => mark.session === key)?.folded_through ?? 0;
  const folded = showRanges(readLedger(memories.find((memory) => memory.scope === scope)?.fold ?? "").sessions.get(id));
  if (folded !== rangesThrough(through))
    yield `not folded once: ${id} is marked at turn ${through}, memory has ${folded}`;
  if (acknowledged - through >= SETTINGS.minTurns) yield `overdue: ${id} has ${acknowledged - through} active turns`;
}

function* checkScope({ memories, runs }, scope) {
  const { version, fold } = memories.find((memory) => memory.scope === scope) ?? { version: 1 };
  const { folds } = readLedger(fold ?? "");
  if (folds !== version - 1) yield `wrong version: ${scope} is at ${version} after ${folds} folds`;

  const own = runs.filter((run) => run.scope === scope);
  const succeeded = own.filter((run) => run.status === "succeeded").map((run) => run.version);
  const everyVersion = Array.from({ length: version - 1 }, (_, at) => at + 1);
  succeeded.sort((a, b) => a - b);
  if (!isDeepStrictEqual(succeeded, everyVersion)) yield `not one run to a version: ${scope}`;
  // Nothing is cleared or erased here, so no run has a reason to end in any other way.
  for (const run of own) if (run.status !== "succeeded") yield `stuck run: ${run.request_id} is ${run.status}`;
}
