import { asNumber } from "../transcript/json.js";
import type { Usage } from "./format.js";

/** For a provider whose count of the prompt includes the cached tokens. */
export const usageInside = (prompt: unknown, cacheRead: unknown, cacheWrite: unknown, output: unknown): Usage => ({
  prompt: asNumber(prompt),
  cacheRead: asNumber(cacheRead),
  cacheWrite: asNumber(cacheWrite),
  output: asNumber(output),
});

/** For one that reports them beside the rest. */
export function usageBeside(uncached: unknown, cacheRead: unknown, cacheWrite: unknown, output: unknown): Usage {
  const usage = usageInside(uncached, cacheRead, cacheWrite, output);
  if (usage.prompt === undefined) return usage;
  return { ...usage, prompt: usage.prompt + (usage.cacheRead ?? 0) + (usage.cacheWrite ?? 0) };
}
