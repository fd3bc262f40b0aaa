import type { Tariff, Usage } from "../replay/prices.js";
import type { Bill, Item } from "./data.js";

/** Adds a request to a bill, item by item, or all of it under `heading`. */
export function charge(bill: Bill, tariff: Tariff, usage: Usage, heading?: Item): void {
  const amounts = tariff.itemise(usage);
  for (const item of ["input", "cacheRead", "cacheWrite", "output"] as const) {
    if (!usage[item]) continue;
    const { tokens = 0, amount = 0 } = bill[heading ?? item] ?? {};
    bill[heading ?? item] = { tokens: tokens + usage[item], amount: amount + amounts[item] };
  }
}

export const NO_PRICE =
  "A model's price is not known, so costs are relative: a cache read counts as 0.1 input tokens, a write as 1.25 and an output token as 5.";

export const NO_DETOURS = "The agent is taken to act the same either way. Files that it reads again would cost more.";
