import { expect } from "vitest";
import { type CompactOptions, compact, type Result } from "../../src/index.js";
import { deepFreeze } from "./checks.js";
import { type Format, listOf, prose, step, toRequest } from "./conversation.js";
import { violations } from "./wire-rules.js";

/** A step whose result has this many words. */
export const read = (seed: number, words = 200, name = "Read") =>
  step({ calls: [{ name, args: { file_path: `src/file-${seed}.ts` }, result: prose(seed, words) }] });

export const reads = (count: number, words = 200, firstSeed = 0) =>
  Array.from({ length: count }, (_, n) => read(firstSeed + n, words));

/** Two wire messages and about 250 o200k tokens for each step. The name keeps its call ids apart from other runs'. */
export function filler(format: Format, name: string, steps: number): object[] {
  const list = listOf(toRequest(format, reads(steps, 200, name.charCodeAt(0) * 100)));
  return JSON.parse(JSON.stringify(list).replace(/"call_(?=\d)/g, `"${name}_`));
}

/** Folds a sound request at budgets from tight to barely short, so that the cut falls everywhere, and checks each. */
export async function foldEveryWay<Request extends object>(
  format: Format,
  input: Request,
  { allowOpenEnd = false, ...options }: CompactOptions & { allowOpenEnd?: boolean } = {},
) {
  expect(violations(format, deepFreeze(input), { allowOpenEnd })).toEqual([]);
  const whole = (await compact(input, { ...options, budget: 1e9 })).report.after.tokens;
  const results: Result<Request>[] = [];
  for (let budget = 1500; budget < whole; budget = Math.ceil(budget * 1.15)) {
    const result = await compact(input, { ...options, budget });
    expect(result.report).toMatchObject({ format, outcome: "folded", repairs: [] });
    expect(result.report.after.tokens).toBeLessThanOrEqual(budget);
    expect(violations(format, result.request, { allowOpenEnd }), `at a budget of ${budget}`).toEqual([]);
    results.push(result);
  }
  expect(results.length).toBeGreaterThan(2);
  return results;
}

/** The different numbers of these messages that the results hold exactly, smallest first. */
export const keptCounts = (results: readonly Result<object>[], messages: readonly object[]) => {
  const counts = results.map(({ request }) => messages.filter((each) => listOf(request).some((sent) => sent === each)));
  return [...new Set(counts.map(({ length }) => length))].sort((a, b) => a - b);
};
