import { expect, it } from "vitest";
import type { Bill, Cost } from "../../src/inspector/data.js";
import { type Priced, proxyCost } from "../../src/inspector/proxy-cost.js";

// Dollars for a million tokens of claude-sonnet-4-5: input 3, cache read 0.30, cache write 3.75, output 15.

function exchange(prompt: number, read: number, more: Partial<Priced> = {}): Priced {
  return {
    ...{
      model: "claude-sonnet-4-5",
      status: 200,
      budget: 120_000,
      fold_hash: null,
      tokens_before: prompt,
      tokens_after: prompt,
    },
    ...{ prompt_tokens: prompt, cache_read_tokens: read, cache_write_tokens: prompt - read, output_tokens: 0 },
    ...more,
  };
}

const OPENING = [exchange(90_000, 0), exchange(100_000, 90_000)];
const FOLD = { fold_hash: "a", tokens_before: 110_000, made: {} };
const costOf = async (...exchanges: Priced[]) => (await proxyCost(exchanges)) as Cost;
const totalOf = (bill: Bill) => Object.values(bill).reduce((sum, { amount }) => sum + amount, 0);

it("claims nothing where nothing was folded, and bills no failed request", async () => {
  const cost = await costOf(exchange(1000, 0, { output_tokens: 100 }), exchange(5000, 0, { status: 529 }));
  expect(cost).toMatchObject({ unit: "usd", usage: "reported", full: cost.folded });
  expect(totalOf(cost.folded)).toBeCloseTo(0.00375 + 0.0015, 9);
});

it("counts the cache that a fold rewrites, so that a late fold is a loss", async () => {
  const { folded, full } = await costOf(...OPENING, exchange(30_000, 0, FOLD));
  expect([full.cacheRead?.tokens, full.cacheWrite?.tokens]).toEqual([190_000, 110_000]);
  expect(totalOf(folded) - totalOf(full)).toBeCloseTo(0.03 * 3.75 - (0.1 * 0.3 + 0.01 * 3.75), 9);
});

it("lets the cache lapse without folds where it really lapsed", async () => {
  const lapsed = exchange(31_000, 0, { fold_hash: "a", tokens_before: 111_000 });
  const { full } = await costOf(...OPENING, exchange(30_000, 0, FOLD), lapsed);
  expect(full.cacheWrite?.tokens).toBe(110_000 + 111_000);
});

it("gives no cache to a client that uses none, and scales its own counts to the provider's", async () => {
  const plain = { cache_write_tokens: 0 };
  const high = { ...FOLD, ...plain, tokens_before: 120_000, tokens_after: 40_000 };
  const { full } = await costOf(exchange(70_000, 0, plain), exchange(80_000, 0, plain), exchange(30_000, 0, high));
  expect(full).toEqual({ input: { tokens: 240_000, amount: expect.closeTo(0.72, 9) } });
});

it("claims no saving against a request that the model could not have taken", async () => {
  const cost = await costOf(...OPENING, exchange(30_000, 0, { ...FOLD, tokens_before: 900_000 }));
  expect(cost).toMatchObject({ overflows: 1, full: cost.folded });
});

it("adds what the summariser spent, also where it failed, at its own price if that is known", async () => {
  const summary = {
    status: "failed",
    reason: "",
    detail: "",
    calls: 1,
    inputTokens: 50_000,
    outputTokens: 2000,
  } as const;
  const by = (summarizer: string) => costOf(exchange(30_000, 0, { ...FOLD, made: { summary, summarizer } }));
  const [known, unknown] = [await by("claude-haiku-4-5"), await by("home-made")];
  expect(known.folded.summarizer).toEqual({ tokens: 52_000, amount: expect.closeTo(0.05 + 0.01, 9) });
  expect(known.full.summarizer).toBeUndefined();
  expect(unknown.folded.summarizer?.amount).toBeCloseTo(0.15 + 0.03, 9);
  expect(unknown.assumptions.join()).toContain("summariser's price is not known");
});

it("says what was not reported, and shows no money for a model without a price", async () => {
  const cost = await costOf(exchange(1000, 0, { model: "home-made" }), exchange(1500, 0, { prompt_tokens: null }));
  expect(cost).toMatchObject({ unit: "relative", usage: "partly reported", folded: { cacheRead: { tokens: 1000 } } });
  expect(cost.assumptions.join()).toContain("1 of 2 answers reported no usage");
});
