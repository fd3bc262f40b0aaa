// Runs a command beside a throwaway PostgreSQL server, for example: node scripts/with-postgres.mjs npm test
import { spawn } from "node:child_process";
import { once } from "node:events";
import { startCluster } from "./postgres-cluster.mjs";

let child;
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  process.on(signal, () => (child ? child.kill(signal) : process.exit(1)));
}

const [command, ...args] = process.argv.slice(2);
const cluster = await startCluster();
child = spawn(command, args, { stdio: "inherit", env: { ...process.env, KEEPFOLD_TEST_POSTGRES: cluster.url } });
const [code] = await once(child, "exit");
await cluster.remove();
process.exitCode = code ?? 1;
