// One step of each framework's loop, from one model call to the next, with the adapter and without it.
import assert from "node:assert/strict";
import { label, passages, SIZES, script, USUAL } from "../support/input.mjs";
import { LOOPS } from "../support/loops.mjs";
import { report } from "../support/table.mjs";
import { pair } from "../support/time.mjs";

const passage = passages(1);
const execute = () => passage(2500);

/** The small size comes first, and warms the compiler for the others. */
const ROUNDS = {
  [USUAL / 10]: { rounds: 4, warmup: 4 },
  [USUAL]: { rounds: 3, warmup: 0 },
  [USUAL * 10]: { rounds: 1, warmup: 0 },
};

async function measure(name, entries, { tokens, budget }) {
  const steps = tokens > USUAL ? 3 : 12;
  const lengths = new Map();
  const probe = (options) => async () => {
    const calls = [];
    function respond(length) {
      lengths.set(options, length);
      return calls.push(performance.now()) <= steps ? `next_${calls.length}` : undefined;
    }
    await LOOPS[name]({ entries, options, respond, execute });
    assert.equal(calls.length, steps + 1, "The loop ended early.");
    return calls.slice(1).map((time, at) => time - calls[at]);
  };
  const options = { budget };
  const times = await pair(probe(options), probe(), ROUNDS[tokens]);
  assert(lengths.get(options) < lengths.get(undefined), "The model was sent the whole history.");
  return { work: `${name}, ${label(tokens)}, budget ${label(budget)}`, against: "the same loop without it", ...times };
}

const scripts = SIZES.map(({ tokens }) => script(0, tokens));
const rows = [];
for (const name of Object.keys(LOOPS))
  for (const [at, size] of SIZES.entries()) rows.push(await measure(name, scripts[at], size));
report("Adapters: a step of the framework's loop, with a model that answers at once", rows);
