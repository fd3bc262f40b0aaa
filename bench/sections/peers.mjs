// keepfold beside its peers, in one process and on the same sessions.
import { counting, keepfold, loadPeers } from "../peers/contenders.mjs";
import { FAULTS } from "../peers/judge.mjs";
import { play } from "../peers/play.mjs";
import { growing, label, render, requestEnds, SIZES, script, session, USUAL } from "../support/input.mjs";
import { figure, printTable, report } from "../support/table.mjs";
import { medians, sum } from "../support/time.mjs";
import { remembering } from "../support/tokens.mjs";

const loaded = await loadPeers();
const everyone = [keepfold, ...loaded.filter(({ skipped }) => !skipped), counting];

async function timesOf(contender, { body, ends }, budget) {
  const times = [];
  for await (const { time, error } of play(contender, body, ends, budget)) {
    if (error) throw error;
    times.push(time);
  }
  return times;
}

/** Everyone's median step around `tokens`. A loop's first step is cold, and left out. */
function steady(tokens, budget) {
  const sessionOf = remembering((seed) => growing(seed, tokens));
  const probeOf = (contender) => async (round) => (await timesOf(contender, sessionOf(round % 3), budget)).slice(1);
  return medians(everyone.map(probeOf), tokens > USUAL ? { rounds: 1, warmup: 0 } : { rounds: 6, warmup: 1 });
}

function cold(tokens, budget) {
  const body = session(0, tokens);
  const probeOf = (contender) => () => timesOf(contender, { body, ends: [body.messages.length] }, budget);
  return medians(everyone.map(probeOf), tokens > USUAL ? { rounds: 3, warmup: 0 } : { rounds: 5, warmup: 1 });
}

/** Prints a column for each case, and returns the cases with everyone's `times`. */
async function compare(title, measure, cases) {
  const columns = [];
  for (const { tokens, budget } of cases) {
    const heading = `${label(tokens)}, ${budget > tokens ? "within budget" : `budget ${label(budget)}`}`;
    columns.push({ heading, tokens, times: await measure(tokens, budget) });
  }
  const cell = (times, at) => `${figure(times[at])}${at > 0 ? ` (${figure(times[0] / times[at])})` : ""}`;
  const cells = (at) => Object.fromEntries(columns.map(({ heading, times }) => [heading, cell(times, at)]));
  printTable(
    `${title}: ms, and in brackets keepfold's time over theirs`,
    everyone.map(({ name }, at) => ({ Contender: name, ...cells(at) })),
  );
  return columns;
}

const BUDGETS = [8000, 32_000, 100_000];
const KINDS = {
  "a new task every dozen steps": (seed) => script(seed, USUAL),
  "one task throughout": (seed) => script(seed, USUAL).filter(({ calls }, at) => at === 0 || calls?.length > 0),
  "results of up to 12k tokens": (seed) => script(seed, 2 * USUAL, { resultLength: 25_000 }),
};

async function judged(contender, bodies) {
  const counts = Object.fromEntries([...Object.keys(FAULTS), "Threw"].map((fault) => [fault, 0]));
  const times = [];
  for (const [body, budget] of bodies.flatMap((body) => BUDGETS.map((budget) => [body, budget]))) {
    for await (const { time, error, context, ...step } of play(contender, body, requestEnds(body.messages), budget)) {
      times.push(time);
      if (error) {
        counts.Threw++;
        continue;
      }
      const sent = context();
      for (const [fault, isIn] of Object.entries(FAULTS)) if (isIn(sent, { ...step, budget })) counts[fault]++;
    }
  }
  return { Contender: contender.name, Requests: times.length, "Mean ms": figure(sum(times) / times.length), ...counts };
}

// Warms the compiler.
await steady(USUAL, 100_000);
const withinBudget = SIZES.map(({ tokens }) => ({ tokens, budget: 2 * tokens }));
const columns = await compare("One step added", steady, [...withinBudget, ...SIZES]);
await compare("The first step, on a history never seen", cold, [
  SIZES[0],
  { tokens: USUAL, budget: 32_000 },
  { tokens: 1e6, budget: 32_000 },
]);

for (const [kind, scriptOf] of Object.entries(KINDS)) {
  const bodies = [10, 11].map((seed) => render(scriptOf(seed)));
  const results = [];
  for (const contender of everyone) if (!contender.givesNoContext) results.push(await judged(contender, bodies));
  printTable(`Faulty requests in whole sessions at budgets of ${BUDGETS.map(label).join(", ")}: ${kind}`, results);
}

console.log("\n(stub): the summariser is instant and repeats every task that it is shown. Real use waits for a model.");
for (const { name, skipped } of loaded) if (skipped) console.log(`Skipped ${name}: ${skipped}`);

const planner = everyone.findIndex(({ name }) => name.startsWith("pi's planner"));
report(
  "Against pi",
  columns
    .filter(({ tokens }) => tokens === USUAL)
    .map(({ heading, times }) => ({
      work: `steady \`prepare\`, ${heading}`,
      value: times[0],
      against: "pi's planner",
      floor: times[planner],
      atMost: 0.5,
      skipped: planner < 0 && "pi did not load",
    })),
);
