// `prepare` in a running loop: each call adds one step to a history that the compactor has seen.
import assert from "node:assert/strict";
import { createCompactor } from "../../dist/index.js";
import { growing, label, SIZES, session, USUAL, upTo } from "../support/input.mjs";
import { report } from "../support/table.mjs";
import { medians, ms } from "../support/time.mjs";
import { forgetWords, remembering, sizeOf } from "../support/tokens.mjs";

/** Each way to hand over a request, as the call to time. */
const WAYS = {
  "the same objects": (prepare, request) => () => prepare(request),
  "parsed afresh, parse not counted": (prepare, _, text) => prepare.bind(null, JSON.parse(text)),
  "parsed afresh, parse counted": (prepare, _, text) => () => prepare(JSON.parse(text)),
};
const parseOnly = (_prepare, _request, text) => () => JSON.parse(text);

async function measure(tokens, budget, format) {
  const requestsOf = remembering((seed) => {
    const { body, ends } = growing(seed, tokens, { format });
    return ends.map((end) => upTo(body, end)).map((request) => [request, JSON.stringify(request)]);
  });
  const probe = (way) => async (round) => {
    const { prepare } = createCompactor({ budget });
    forgetWords();
    const times = [];
    for (const step of requestsOf(round % 3)) times.push(await ms(way(prepare, ...step)));
    // The first call is cold.
    return times.slice(1);
  };
  const probes = [parseOnly, ...Object.values(WAYS)].map(probe);
  const [floor, ...values] = await medians(
    probes,
    tokens > USUAL ? { rounds: 1, warmup: 0 } : { rounds: 6, warmup: 1 },
  );
  return Object.keys(WAYS).map((way, at) => ({
    work: `${label(tokens)}${format ? ` (${format})` : ""}, ${budget > tokens ? "no fold yet" : "folded"}, ${way}`,
    value: values[at],
    against: "JSON.parse",
    floor,
    atMost: tokens === USUAL && !format && way.startsWith("parsed") ? 1.5 : undefined,
  }));
}

/** The speed must not come from trusting objects that were seen before. */
async function checkEditInPlace() {
  const body = session(0, USUAL);
  const budget = 1.5 * USUAL;
  const { prepare } = createCompactor({ budget });
  assert.equal((await prepare(body)).report.outcome, "untouched");
  body.messages.find(({ role }) => role === "tool").content += " and more".repeat(USUAL / 2);
  assert(sizeOf(body.messages) > budget);
  assert(sizeOf((await prepare(body)).request.messages) <= budget, "An edit in place went unnoticed.");
  console.log("\nAn old message edited in place, to beyond the budget: noticed, and the request fits.");
}

// Warms the compiler.
await measure(USUAL, 100_000);
const rows = [];
for (const { tokens, budget } of SIZES)
  rows.push(...(await measure(tokens, 2 * tokens)), ...(await measure(tokens, budget)));
rows.push(...(await measure(USUAL, 100_000, "anthropic")));
report("Steady `prepare`, one step added", rows);
await checkEditInPlace();
