import { bareModelName, isOnBedrock } from "./model-profile.js";

const MARGIN = 0.05;

/** The model's context window, or undefined where it is not known. */
export async function windowOf(model: string): Promise<number | undefined> {
  const { calcPrice } = await import("@pydantic/genai-prices");
  const name = bareModelName(model);
  const known = (calcPrice({}, name) ?? (isOnBedrock(model) ? calcPrice({}, name, { providerId: "aws" }) : null))
    ?.model;
  // The price list leaves the window of several Gemini Pro models blank.
  return known?.context_window ?? (known && /^gemini-[\d.]+-pro(?:-preview)?$/.test(known.id) ? 1_000_000 : undefined);
}

/** What a request may hold: the window, less room for the answer and a margin for estimates. */
export function budgetFor(model: string, window: number, maxOutput: number | undefined): number {
  // OpenAI's large windows keep 128k for output, however little of it the request asks for.
  const setAside = /^gpt-[5-9]/.test(bareModelName(model)) && window >= 400_000 ? 128_000 : 0;
  const reserve = Math.max(setAside, maxOutput ?? Math.min(32_000, window / 8));
  return Math.floor((window - reserve) * (1 - MARGIN));
}
