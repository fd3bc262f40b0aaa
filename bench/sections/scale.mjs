// How time and memory grow up to ten million tokens.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { compact, createCompactor } from "../../dist/index.js";
import { openStore } from "../../dist/recall/index.js";
import { cold } from "../support/cold.mjs";
import { requestEnds, session, upTo } from "../support/input.mjs";
import { scratch } from "../support/scratch.mjs";
import { report } from "../support/table.mjs";
import { median, medians } from "../support/time.mjs";
import { tokenise } from "../support/tokens.mjs";

const BUDGET = 32_000;
const [million, tenMillion] = [session(0, 1e6), session(0, 1e7)];

async function time() {
  const fold = (body) => compact(body, { budget: BUDGET });
  const [floor, value] = await medians([cold(million, fold), cold(tenMillion, fold)], { rounds: 3 });
  const once = await cold(tenMillion, ({ messages }) => tokenise(messages))();
  const work = "cold `compact`, 10M to 32k";
  return [
    { work, value, against: "1M to 32k", floor, atMost: 12 },
    { work, value, against: "tokenising it once", floor: once },
  ];
}

/** A child starts with its parent's size as its peak, so a small process stands between. */
function peakMb(...args) {
  const between = 'child_process.execFileSync(process.execPath, process.argv.slice(1), { stdio: "inherit" })';
  return Number(execFileSync(process.execPath, ["-e", between, "bench/support/peak-memory.mjs", ...args])) / 1e6;
}

function memory() {
  const idle = peakMb(scratch("empty.json", "{}"));
  const [small, large] = [million, tenMillion].map((body) => {
    const file = scratch("request.json", JSON.stringify(body));
    return { file, value: peakMb(file, String(BUDGET)) - idle };
  });
  const row = { work: "peak memory to read, parse and compact 10M", value: large.value, unit: "MB" };
  return [
    { ...row, against: "the input's bytes", floor: statSync(large.file).size / 1e6, atMost: 5 },
    { ...row, against: "to read and parse it", floor: peakMb(large.file) - idle },
    { ...row, against: "the same for 1M", floor: small.value },
  ];
}

const ENDS = requestEnds(tenMillion.messages);
/** Enough steps for about five folds at a budget of 100k. */
const WATCHED = 370;
/** Before them, so many steps arrive at once and make one fold. */
const STRIDE = 200;

/** The median fold and the median other step among the `WATCHED` steps before `last`. */
async function stepsBefore(last, stored) {
  const store = stored ? await openStore(scratch("keepfold.db")) : undefined;
  const { prepare } = createCompactor({ budget: 100_000, store });
  const [folds, others] = [[], []];
  const first = last - WATCHED;
  for (let step = first % STRIDE; step <= first; step += STRIDE) await prepare(upTo(tenMillion, ENDS[step]));
  // Steps are added one at a time only where a fold is near, and only those are timed.
  for (let step = first + 1, added = 1; step < last; step += added) {
    const request = upTo(tenMillion, ENDS[step]);
    const start = performance.now();
    const { outcome, after, budget } = (await prepare(request)).report;
    if (added === 1) (outcome === "folded" ? folds : others).push(performance.now() - start);
    added = Math.max(1, Math.floor((0.85 * budget - after.tokens) / 1300));
  }
  await store?.close();
  assert(folds.length >= 3, "Too few folds were seen.");
  return { fold: median(folds), other: median(others) };
}

async function lateAndEarly(stored) {
  // The late stretch runs first, so that the early one does not pay for warming up.
  const late = await stepsBefore(ENDS.length, stored);
  const early = await stepsBefore(STRIDE + WATCHED, stored);
  const where = `late in a 10M session${stored ? ", with a store" : ""}`;
  return [
    { work: `a fold ${where}`, value: late.fold, against: "an early one", floor: early.fold, atMost: 2 },
    { work: `a step without a fold ${where}`, value: late.other, against: "an early one", floor: early.other },
  ];
}

report("Ten million tokens", [
  ...(await time()),
  ...memory(),
  ...(await lateAndEarly(false)),
  ...(await lateAndEarly(true)),
]);
