import { windowOf } from "../tokens/window.js";
import { Allowance } from "./allowance.js";
import { failure } from "./check.js";
import { type Piece, tokensOf, toPieces } from "./chunk.js";
import type { Config } from "./config.js";
import { pacer } from "./pace.js";
import { defuse, systemPrompt } from "./prompt.js";
import { renderHistory } from "./render.js";
import { type Run, rollSummary } from "./roll.js";
import type { SummaryTask } from "./types.js";
import { unknownNames } from "./unknown-names.js";

const DEFAULT_WINDOW = 32_000;
/** Below this a summary says too little to be worth a call. */
const SMALLEST_CAP = 16;

export async function summarize(config: Config, task: SummaryTask, run: Pick<Run, "spend" | "signal" | "deadline">) {
  const { model } = config;
  const count = (text: string) => task.count(text);
  const pace = pacer(run.signal);
  const cap = Math.floor(Math.min(task.maxTokens, config.maxTokens ?? task.maxTokens));
  if (!(cap >= SMALLEST_CAP)) return failure("no-gain", `${cap} tokens are too few for a summary`);

  const previous = task.previous && defuse(task.previous);
  const pieces: Piece[] = [];
  let omitted = 0;
  for (const entry of renderHistory(task)) {
    for (const piece of await toPieces(entry, count, pace)) pieces.push(piece);
    omitted += entry.omitted ?? 0;
  }
  if (pieces.length === 0) return failure("no-gain", "there is nothing new to summarise");
  const replaced = tokensOf(pieces) + Math.floor(omitted / 4) + (previous ? count(previous) : 0);
  if (replaced <= cap) return failure("no-gain", `the ${replaced} tokens to summarise already fit the cap of ${cap}`);

  const window = config.window ?? model.window ?? ((model.name && (await windowOf(model.name))) || DEFAULT_WINDOW);
  const allowance = new Allowance(model, window, cap);
  const system = systemPrompt(config.focus);
  const rolled = await rollSummary({ ...run, model, system, allowance, count, pace }, pieces, previous);
  return rolled.ok ? { ...rolled, unknownNames: await unknownNames(rolled.text, task, pace) } : rolled;
}
