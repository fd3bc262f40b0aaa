// `npm run bench` runs every section, and `npm run bench -- steady proxy` those named. docs/benchmarks.md has the method.
import { fork } from "node:child_process";
import { once } from "node:events";
import { cpus } from "node:os";
import { printRatios } from "./support/table.mjs";

const SECTIONS = [
  "steady",
  "cold",
  "scale",
  "peers",
  "adapters",
  "cli",
  "proxy",
  "service",
  "workers",
  "recall",
  "handoff",
  "inspector",
];

/** In a process of its own, so that no figure depends on the heap or the compiled code that another section left. */
async function run(section) {
  const start = performance.now();
  const child = fork(new URL(`sections/${section}.mjs`, import.meta.url));
  const targets = [];
  child.on("message", (row) => targets.push({ ...row, work: `${section}: ${row.work}` }));
  const [code] = await once(child, "close");
  console.log(
    `\n(${section} ${code === 0 ? "took" : "FAILED after"} ${Math.round((performance.now() - start) / 1000)} s)`,
  );
  if (code !== 0) process.exitCode = 1;
  return targets;
}

const named = process.argv.slice(2);
const unknown = named.find((name) => !SECTIONS.includes(name));
if (unknown) {
  console.error(`There is no section "${unknown}". Choose from: ${SECTIONS.join(", ")}.`);
  process.exit(2);
}

console.log(
  `Node ${process.version}, ${cpus().length} × ${cpus()[0].model}. Times are medians unless a row says otherwise.`,
);
const targets = [];
for (const section of named.length > 0 ? named : SECTIONS) targets.push(...(await run(section)));
if (named.length !== 1 && targets.length > 0) printRatios("Targets", targets);
