import { fork, spawn } from "node:child_process";
import { once } from "node:events";

/** Worker processes that can be killed and paused. One that ends unasked is a problem. */
export async function startFleet({ size, db, seed, onEvent, onProblem }) {
  const workers = [];
  const killAll = () => {
    for (const worker of workers) worker.kill("SIGKILL");
  };
  process.once("exit", killAll);
  let born = 0;

  async function start(slot) {
    const env = { ...process.env, FAULTS_DB: db, FAULTS_SEED: `${seed} worker ${born++}` };
    const worker = fork(new URL("worker.mjs", import.meta.url), { env, execArgv: [] });
    workers[slot] = worker;
    await new Promise((resolve) => {
      worker.on("message", (event) => (event.name === "ready" ? resolve() : onEvent(event)));
      worker.on("exit", (code, signal) => {
        if (signal !== "SIGKILL") onProblem(`a worker ended by itself with ${signal ?? code}`);
        resolve();
      });
    });
  }

  async function kill(worker) {
    if (worker.kill("SIGKILL")) await once(worker, "exit");
  }

  await Promise.all(Array.from({ length: size }, (_, slot) => start(slot)));
  return {
    async replace(slot) {
      await kill(workers[slot]);
      await start(slot);
    },
    // A shell keeps the time: this process may itself be blocked on an SQLite lock that the paused worker holds.
    async pause(slot, ms) {
      if (!workers[slot].connected) return;
      const script = 'kill -STOP "$0"; sleep "$1"; kill -CONT "$0"';
      await once(spawn("sh", ["-c", script, String(workers[slot].pid), (ms / 1000).toFixed(3)]), "exit");
    },
    async stop() {
      await Promise.all(workers.map(kill));
      process.off("exit", killAll);
    },
  };
}
