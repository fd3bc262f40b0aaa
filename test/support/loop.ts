import { type Compactor, type CompactorOptions, createCompactor, type Result } from "../../src/index.js";
import { type Script, toRequest, user } from "./conversation.js";
import { reads } from "./fixtures.js";

export const task = user("Find out why the export is slow.");
export const body = (script: Script, system?: string) => toRequest("anthropic", script, { system });
export const compactorOf = (options: CompactorOptions = {}) =>
  createCompactor({ budget: 6000, tokenizer: "o200k", ...options });
export const history = [task, ...reads(40)];

/** Prepares every request that an agent would have sent on the way to the end of the script. */
export async function replay(
  compactor: Pick<Compactor, "prepare">,
  script: Script,
  render: (script: Script) => object = body,
) {
  const results: Result<object>[] = [];
  for (const [at, entry] of script.entries()) {
    if (entry.kind !== "step" || entry.calls.length > 0)
      results.push(await compactor.prepare(render(script.slice(0, at + 1))));
  }
  return results;
}
export const foldsIn = (results: Result<object>[]) => results.filter(({ report }) => report.outcome === "folded");
