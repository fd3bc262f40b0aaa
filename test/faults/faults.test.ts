import { describe, expect, it, onTestFinished } from "vitest";
import { postgresBinaries, startCluster } from "../../scripts/postgres-cluster.mjs";
import { freshDatabase, POSTGRES } from "../support/databases.js";
import { check } from "./check.mjs";
import { checkContext } from "./client.mjs";
import { faultRun } from "./fault-run.mjs";
import { nextLedger, turnOf } from "./ledger.mjs";

const SHORT = { folds: 150, seed: "short" };
const SLOW = { timeout: 240_000 };

describe("a short fault run", () => {
  it("keeps every promise on SQLite, and would notice if it had not", SLOW, async () => {
    const { problems, tables, told } = await faultRun({ ...SHORT, db: await freshDatabase("sqlite") });
    expect(problems).toEqual([]);

    const { sessions, turns, marks, memories, runs } = tables;
    const first = <Row>(rows: Row[], change: Partial<Row>) => rows.with(0, { ...(rows[0] as Row), ...change });
    const firstTurnAgain = memories[0].fold.replace(/\[1-/, "[1-2,1-");
    const damage = {
      "lost session": { sessions: sessions.slice(1) },
      "lost turn": { turns: turns.slice(1) },
      "extra turns": { turns: [...turns, { ...turns[0], seq: 1e6 }] },
      "not folded once": { memories: first(memories, { fold: firstTurnAgain }) },
      overdue: { marks: first(marks, { folded_through: -3 }) },
      "wrong version": { memories: first(memories, { version: memories[0].version + 1 }) },
      "not one run to a version": { runs: [...runs, { ...runs[0], id: "twin" }] },
      "stuck run": { runs: first(runs, { status: "running" }) },
      "broken fence": { runs: runs.map((run: object) => ({ ...run, attempts: 99 })) },
    };
    for (const [name, rows] of Object.entries(damage)) {
      expect([...check({ ...tables, ...rows }, told)].join("\n")).toContain(`${name}: `);
    }
    const twice = { ...told, successes: [...told.successes, told.successes[0]] };
    expect([...check(tables, twice)]).toEqual([expect.stringContaining("double fold")]);
  });

  it.skipIf(!POSTGRES || !postgresBinaries())("keeps every promise on PostgreSQL, across a restart", SLOW, async () => {
    const cluster = await startCluster();
    onTestFinished(cluster.remove);
    const { problems, counts } = await faultRun({ ...SHORT, db: cluster.url, cluster });
    expect(problems).toEqual([]);
    expect(counts["database restarts"]).toBe(1);
  });
});

describe("the check of a context", () => {
  const turns = (...seqs: number[]) => seqs.flatMap((seq) => turnOf("s0", seq));
  const memory = { role: "user", content: nextLedger({ prior: null, sessions: [{ messages: turns(1, 2) }] }) };

  it.each([
    ["passes each turn once", [3, 4], 2, 0],
    ["fails a turn that is both folded and raw", [2, 3, 4], 2, 1],
    ["fails a turn that is neither", [4], 2, 1],
    ["fails turns out of order", [4, 3], 2, 1],
    ["fails another version's memory", [3, 4], 3, 1],
  ])("%s", (_, raw, memoryVersion, problems) => {
    expect(checkContext("s0", 4, { messages: [memory, ...turns(...raw)], memoryVersion })).toHaveLength(problems);
  });
});
