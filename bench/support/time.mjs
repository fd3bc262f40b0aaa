export const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];
export const median = (values) => quantile(values, 0.5);
export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** How many milliseconds `work` takes. */
export async function ms(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/**
 * The median of each probe. A probe gets the round's number and returns one reading or several, so it can leave its own
 * preparation out. Probes take turns, and a slow spell of the machine falls on all. The first rounds only warm up.
 */
export async function medians(probes, { rounds, warmup = Math.ceil(rounds / 4) }) {
  const readings = probes.map(() => []);
  for (let round = 0; round < warmup + rounds; round++) {
    for (const [at, probe] of probes.entries()) {
      const reading = await probe(round);
      if (round >= warmup) readings[at].push(reading);
    }
  }
  return readings.map((list) => median(list.flat()));
}

/** A probe that times all of `work`. */
export const timed = (work) => (round) => ms(() => work(round));

/** The `value` and `floor` of a row, from two probes. */
export async function pair(ours, theirs, options) {
  const [value, floor] = await medians([ours, theirs], options);
  return { value, floor };
}
