import { LRUCache } from "lru-cache";
import { KeepfoldError } from "../error.js";
import type { Envelope } from "../formats/envelope.js";
import { budgetFor, windowOf } from "../tokens/window.js";
import { clip } from "../transcript/cut-text.js";
import { asNumber } from "../transcript/json.js";

const windows = new LRUCache<string, number>({ max: 100 });

export async function knownWindow(model: string | undefined): Promise<number | undefined> {
  if (!model) return undefined;
  if (!windows.has(model)) windows.set(model, (await windowOf(model)) ?? 0);
  return windows.get(model) || undefined;
}

/** The budget that a model's window allows this request, or undefined where the window is not known. */
export async function defaultBudget(model: string | undefined, { format, body }: Envelope) {
  const window = await knownWindow(model);
  if (!model || !window) return undefined;
  return { window, budget: budgetFor(model, window, asNumber(format.maxOutput(body))) };
}

export async function requireBudget(model: string | undefined, envelope: Envelope) {
  const found = await defaultBudget(model, envelope);
  if (found && found.budget > 0) return found;
  const why = found
    ? `the request's output limit leaves nothing of the window of ${found.window} tokens`
    : model
      ? `the context window of the model ${JSON.stringify(clip(model, 100))} is not known`
      : "the request names no model";
  throw new KeepfoldError("BUDGET_REQUIRED", `${why}: give a budget in tokens`);
}
