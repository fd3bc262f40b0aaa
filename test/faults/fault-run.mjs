import { setTimeout } from "node:timers/promises";
import { check, readTables } from "./check.mjs";
import { Client } from "./client.mjs";
import { faultyService, SETTINGS } from "./faulty-service.mjs";
import { startFleet } from "./fleet.mjs";
import { seeded } from "./random.mjs";

const [WORKERS, SESSIONS, SCOPES] = [4, 32, 20];
/** With no fold for this long, the run gives up and reports what it finds. */
const PATIENCE_MS = 60_000;

/**
 * Drives the service through faults until it has made `folds` folds, lets it settle, and checks the database.
 * With a `cluster`, that is crashed and restarted half way.
 */
export async function faultRun({ db, cluster, folds, seed, onProgress = () => undefined }) {
  const [problems, successes, counts] = [[], [], {}];
  const onProblem = (problem) => problems.push(problem);
  const count = (name) => {
    counts[name] = (counts[name] ?? 0) + 1;
  };
  let lastFoldAt = Date.now();
  const stalled = () => Date.now() - lastFoldAt > PATIENCE_MS;

  function onEvent(event) {
    if (event.name === "count") count(event.of);
    if (event.name === "error") count(`errors during ${event.during}`);
    if (event.name === "run.queued" && event.resent) count("runs sent again");
    if (event.name !== "run.ended") return;
    count(`attempts ${event.status}`);
    if (event.status !== "succeeded") return;
    lastFoldAt = Date.now();
    onProgress(successes.push(event));
  }

  const service = await faultyService({ db, random: seeded(seed, "queue"), count, onEvent });
  const fleet = await startFleet({ size: WORKERS, db, seed, onEvent, onProblem });
  try {
    const api = service.tenant("faults");
    const clients = [];
    for (let at = 0; at < SESSIONS; at++) {
      await api.openSession(`s${at}`, { agent: "clerk", subject: `matter:${at % SCOPES}`, user: "ada" });
      clients.push(new Client(`s${at}`, { api, random: seeded(seed, "client", at), count, onProblem }));
    }

    let calm = false;
    async function makeTrouble() {
      const random = seeded(seed, "trouble");
      const anyWorker = () => Math.floor(random() * WORKERS);
      // A round to begin with and a round after the restart, however few folds were asked for.
      for (const goal of [folds / 2, folds]) {
        do {
          await setTimeout(random() * 1000);
          await fleet.pause(anyWorker(), SETTINGS.leaseMs * (1.5 + random()));
          count("workers paused");
          await fleet.replace(anyWorker());
          count("workers killed");
        } while (successes.length < goal && !calm && !stalled());
        if (!cluster || goal === folds) continue;
        await cluster.crash();
        await setTimeout(SETTINGS.leaseMs);
        await cluster.start();
        count("database restarts");
      }
    }
    async function talk(client) {
      while (!calm) await client.step();
      // The trigger fails open, so it may take one more turn to make up for one that a fault swallowed.
      await client.step();
    }
    const parts = [makeTrouble(), ...clients.map(talk)];
    await Promise.all(
      parts.map((part) => part.catch((error) => onProblem(String(error))).finally(() => (calm = true))),
    );

    await service.idle();
    const due = service.database.db.selectFrom("runs").select("id").where("due_at", "is not", null);
    while ((await due.executeTakeFirst()) && !stalled()) await setTimeout(100);

    // Stopped first, so that no report of a fold is newer than the rows.
    await fleet.stop();
    const tables = await readTables(service.database);
    const told = { acknowledged: new Map(clients.map(({ id, acknowledged }) => [id, acknowledged])), successes };
    counts.folds = tables.memories.reduce((sum, { version }) => sum + version - 1, 0);
    counts["runs claimed more than once"] = tables.runs.filter(({ attempts }) => attempts > 1).length;
    if (counts.folds < folds) onProblem(`stalled after ${counts.folds} folds`);
    return { problems: [...problems, ...check(tables, told)], counts, tables, told };
  } finally {
    await fleet.stop();
    await service.close();
  }
}
