// Folds per second with one, two and four worker processes, where the compactor is what takes the time.
import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { createService } from "../../dist/service/index.js";
import { onEachDatabase } from "../support/databases.mjs";
import { openSession, turnAt } from "../support/service-session.mjs";
import { report } from "../support/table.mjs";
import { ms } from "../support/time.mjs";

const COMPACTOR_MS = 100;
const RUNS_EACH = 20;

async function foldsPerSecond(db, count) {
  const service = await createService({ db });
  const runs = RUNS_EACH * count;
  for (let at = 0; at < runs; at++) {
    const id = `${count}-${at}`;
    await openSession(service, id);
    for (const seq of [1, 2, 3]) await service.tenant().append(id, { messages: turnAt(seq) });
    assert((await service.tenant().compact(id)).run, "No run was queued.");
  }
  await service.close();

  const workers = Array.from({ length: count }, () =>
    fork("bench/support/slow-worker.mjs", [db, String(COMPACTOR_MS)]),
  );
  await Promise.all(workers.map((worker) => once(worker, "message")));
  const statuses = [];
  const drain = (resolve, reject) => {
    for (const worker of workers) {
      worker.on("message", (status) => statuses.push(status) === runs && resolve());
      worker.on("exit", () => reject(new Error("A worker ended early."))).send("start");
    }
  };
  const time = await ms(() => new Promise(drain));
  for (const worker of workers) worker.disconnect();
  await Promise.all(workers.map((worker) => once(worker, "exit")));
  assert.deepEqual([...new Set(statuses)], ["succeeded"]);
  return (1000 * runs) / time;
}

const rows = [];
await onEachDatabase(async ({ name, db }) => {
  const [unit, one] = ["folds/s", await foldsPerSecond(db, 1)];
  rows.push({
    work: `${name}, 1 worker`,
    value: one,
    unit,
    against: "the compactor alone",
    floor: 1000 / COMPACTOR_MS,
  });
  for (const count of [2, 4]) {
    const value = await foldsPerSecond(db, count);
    rows.push({
      work: `${name}, ${count} workers`,
      value,
      unit,
      against: "1 worker",
      floor: one,
      atLeast: 0.9 * count,
    });
  }
});
report(`Workers, with a compactor that takes ${COMPACTOR_MS} ms`, rows);
