import { describe, expect, it } from "vitest";
import { prose } from "../support/filler.js";
import { TASK } from "../support/strict-provider/agent.js";
import { type Api, pricesOf } from "../support/strict-provider/index.js";
import { apis, clients } from "../support/strict-provider/sdk-clients.js";
import { BUDGET, breaksIn, expectSteady, sharedProxy, textOf, WINDOW } from "./sdk-harness.js";

const STEPS = 500;
/** The provider's tokens for one of o200k. None is what keepfold assumes. */
const ratios: Record<Api, number> = { anthropic: 1.6, "openai-chat": 1.05, "openai-responses": 1.05, gemini: 1.1 };

const shared = sharedProxy();

async function carrySession(api: Api, stream: boolean) {
  const { provider } = shared;
  const output = (step: number) => `Output ${step}. ${prose(step + 10_000, Math.round(270 / ratios[api]))} 完了 🎉`;
  const { agent, seen } = shared.start({ api, stream, output });
  const { read, write } = pricesOf({ api, model: agent.model });
  const count = (history: object[]) => provider.count(api, { messages: history, input: history, contents: history });

  // With no compaction, at its cheapest: no window, and every earlier token read from the cache.
  let whole = provider.count(api, clients[api].body(agent));
  let wholeBill = whole * write;
  for (let step = 0; step < STEPS; step++) {
    const sent = agent.history;
    const { promptTokens } = await agent.step();
    const arrived = seen().at(-1);
    const text = textOf(arrived);
    expect(promptTokens).toBe(arrived?.tokens);
    expect(text).toContain(TASK);
    if (step > 0) expect(text).toMatch(new RegExp(`(?:Output|part) ${step - 1}\\.`));
    if (step === STEPS - 1) break;
    const added = count(agent.history.slice(sent.length));
    wholeBill += whole * read + added * write;
    whole += added;
  }

  const requests = seen();
  expect(whole).toBeGreaterThan(10 * WINDOW);
  expect(requests).toHaveLength(STEPS);
  expectSteady(requests, Math.floor(whole / BUDGET));
  expect(breaksIn(requests).length).toBeLessThan(whole / (0.5 * BUDGET));
  const bill = requests.reduce((sum, { charge }) => sum + (charge?.cost ?? Number.NaN), 0);
  expect(bill / wholeBill).toBeLessThan(0.3);
}

it.each(apis)("carries 500 steps of %s, ten times the window, streaming and not", { timeout: 300_000 }, async (api) => {
  shared.provider.options.ratio = ratios[api];
  await Promise.all([carrySession(api, false), carrySession(api, true)]);
});

describe.each([false, true])("reported usage (streaming: %s)", (stream) => {
  it.each(apis)("keeps %s inside the budget where the provider counts far more than expected", async (api) => {
    shared.provider.options.ratio = 2.3;
    const model = `${api === "gemini" ? "gemini-3" : api}-dense-${stream}`;
    const { agent, seen } = shared.start({ api, stream, model, output: (step) => prose(step, 250) });
    await agent.run(45);
    expectSteady(seen(), 2);
  });
});
