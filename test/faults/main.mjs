// npm run faults -- [--folds 10000] [--seed 1] [--sqlite]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { startCluster } from "../../scripts/postgres-cluster.mjs";
import { faultRun } from "./fault-run.mjs";

const { values } = parseArgs({
  options: {
    folds: { type: "string", default: "10000" },
    seed: { type: "string", default: "1" },
    sqlite: { type: "boolean" },
  },
});
if (!/^[1-9]\d*$/.test(values.folds)) throw new Error("--folds takes a whole number");

// Leaving through `exit` is what ends the workers and the cluster.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));
const folder = mkdtempSync(join(tmpdir(), "keepfold-faults-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));

const cluster = values.sqlite ? undefined : await startCluster();
const started = Date.now();
const seconds = () => Math.round((Date.now() - started) / 1000);
const { problems, counts } = await faultRun({
  db: cluster?.url ?? join(folder, "keepfold.db"),
  cluster,
  folds: Number(values.folds),
  seed: values.seed,
  onProgress: (folds) => folds % 1000 === 0 && console.error(`${folds} folds, ${seconds()} s`),
});
await cluster?.remove();

console.log(`${cluster ? "PostgreSQL" : "SQLite"}, seed ${values.seed}, ${seconds()} s`);
console.table(Object.fromEntries(Object.entries(counts).sort()));
console.log([`${problems.length} problems`, ...problems.slice(0, 50)].join("\n"));
process.exitCode = problems.length > 0 ? 1 : 0;
