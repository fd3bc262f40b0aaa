import { describe, expect, it } from "vitest";
import { createCompactor } from "../src/index.js";
import { png, prose, say, toRequest, user } from "./support/conversation.js";
import { reads } from "./support/fixtures.js";
import { recount } from "./support/recount.js";

const conversation = (task: string, steps = 40, model?: string) =>
  toRequest("anthropic", [user(task), ...reads(steps)], { model });
const usage = (input_tokens: number) => ({ usage: { input_tokens: Math.round(input_tokens) } });
const input = conversation("Go.");
const PROMPT = 12_000;

async function prepared(options = {}) {
  const compactor = createCompactor({ budget: 100_000, ...options });
  const { report } = await compactor.prepare(input);
  const count = async (body = input) => (await compactor.prepare(body)).report.after;
  return { compactor, count, first: report.after };
}

const cached = { input_tokens: 100, cache_read_input_tokens: 11_000, cache_creation_input_tokens: 900 };

it.each([
  ["Anthropic's, with cached tokens beside", { usage: cached }],
  ["Anthropic's message_start event", { type: "message_start", message: { usage: cached } }],
  [
    "Anthropic's last iteration",
    {
      usage: {
        input_tokens: 30_000,
        iterations: [
          { type: "message", input_tokens: 9000 },
          { type: "message", ...cached },
          { type: "advisor_message", input_tokens: 9000 },
        ],
      },
    },
  ],
  [
    "Chat's, with cached tokens inside",
    { usage: { prompt_tokens: PROMPT, prompt_tokens_details: { cached_tokens: 11_000 } } },
  ],
  ["Responses'", { usage: { input_tokens: PROMPT, input_tokens_details: { cached_tokens: 11_000 } } }],
  ["Responses' completed event", { type: "response.completed", response: usage(PROMPT) }],
  [
    "Gemini's",
    { usageMetadata: { promptTokenCount: PROMPT, cachedContentTokenCount: 11_000, thoughtsTokenCount: 500 } },
  ],
  [
    "Converse's, with cached tokens beside",
    { usage: { inputTokens: 100, cacheReadInputTokens: 11_000, cacheWriteInputTokens: 900 } },
  ],
  [
    "the AI SDK's last step",
    { usage: { inputTokens: 30_000 }, steps: [{ usage: { inputTokens: 18_000 } }, { usage: { inputTokens: PROMPT } }] },
  ],
  ["an AI SDK model's own", { usage: { inputTokens: { total: PROMPT, cacheRead: 11_000 } } }],
  ["DeepSeek's", { usage: { prompt_tokens: PROMPT, prompt_cache_hit_tokens: 11_000, prompt_cache_miss_tokens: 1000 } }],
  [
    "xAI's, with more cached than in the prompt",
    { usage: { prompt_tokens: 1000, prompt_tokens_details: { cached_tokens: 11_000 } } },
  ],
])("calibrates on the prompt's size in usage: %s", async (_, response) => {
  const { compactor, count, first } = await prepared();
  expect(first.precision).toBe("estimated");
  expect(compactor.observe(response)).toEqual({ used: true, promptTokens: PROMPT });
  const { tokens, precision } = await count();
  expect(precision).toBe("calibrated");
  expect(tokens).toBeGreaterThanOrEqual(PROMPT);
  expect(tokens).toBeLessThan(PROMPT * 1.06);
});

it.each([
  ["no response", undefined, "no-usage"],
  ["a stream's text", { type: "content_block_delta" }, "no-usage"],
  [
    "a delta without input fields",
    { type: "message_delta", usage: { input_tokens: null, output_tokens: 9 } },
    "no-usage",
  ],
  ["a failed run's zero", usage(0), "no-usage"],
  [
    "a prompt that the provider compacted",
    { usage: { iterations: [{ type: "compaction" }, { type: "message", ...cached }] } },
    "no-usage",
  ],
  ["a prompt that the server cut short", { usage: { prompt_tokens: 2050 } }, "implausible"],
  ["the sum of many passes", usage(190_000), "implausible"],
])("learns nothing from %s", async (_, response, reason) => {
  const { compactor, count, first } = await prepared();
  expect(compactor.observe(response)).toEqual({ used: false, reason });
  expect(await count()).toEqual(first);
});

it("does not add up a stream's cumulative readings", async () => {
  const { compactor, count } = await prepared();
  compactor.observe({ type: "message_start", message: usage(PROMPT) });
  compactor.observe({ type: "message_delta", ...usage(PROMPT) });
  expect((await count()).tokens).toBeLessThan(PROMPT * 1.06);
});

it.each([
  { usage: { input_tokens: PROMPT * 2, server_tool_use: { web_search_requests: 1 } } },
  {
    type: "response.completed",
    response: { usage: { input_tokens: PROMPT * 2 }, output: [{ type: "web_search_call" }] },
  },
])("does not take the sum over a provider's own tool calls for the prompt: %#", async (response) => {
  const { compactor, count, first } = await prepared();
  expect(compactor.observe(response)).toEqual({ used: false, reason: "not-comparable" });
  expect(await count()).toEqual(first);
});

it("leaves a count that the caller fixed as it is", async () => {
  const { compactor, count, first } = await prepared({ tokenizer: "o200k" });
  expect(compactor.observe(usage(PROMPT))).toEqual({ used: false, reason: "not-comparable" });
  expect(await count()).toEqual(first);
});

it("never lowers an exact count", async () => {
  const { compactor, count, first } = await prepared({ model: "gpt-4.1" });
  compactor.observe(usage(first.tokens * 0.9));
  expect(await count()).toEqual(first);
});

it("keeps each model's calibration to that model", async () => {
  const { compactor, count } = await prepared();
  compactor.observe(usage(PROMPT));
  expect(await count(conversation("Another task."))).toMatchObject({ precision: "calibrated" });
  expect(await count(conversation("Go.", 40, "claude-opus-4-7"))).toMatchObject({ precision: "estimated" });
});

it("keeps a model that counts far above the estimate within its budget", async () => {
  const compactor = createCompactor({ budget: 10_000, model: "llama-3" });
  for (let steps = 1; steps < 60; steps++) {
    const { request } = await compactor.prepare(conversation("Go.", steps));
    const real = 2.5 * recount(request);
    expect(real).toBeLessThanOrEqual(10_000);
    compactor.observe(usage(real));
  }
});

it("does not take the error in an image's price for the price of text", async () => {
  const compactor = createCompactor({ budget: 100_000 });
  const opening = user(prose(1, 100), { images: [png(1000, 1000), png(1001, 1000)] });
  const { report } = await compactor.prepare(toRequest("anthropic", [opening]));
  compactor.observe(usage(report.after.tokens * 0.975));
  const later = toRequest("anthropic", [opening, say("Seen."), user(prose(2, 20_000))]);
  expect((await compactor.prepare(later)).report.after.tokens).toBeGreaterThan(1.25 * recount(later));
});

describe("with conversations interleaved", () => {
  const [dense, sparse] = [conversation("Dense."), conversation("Sparse.")];

  it("ties each reading to the request that is named with it", async () => {
    const compactor = createCompactor({ budget: 100_000 });
    const [a, b] = [await compactor.prepare(dense), await compactor.prepare(sparse)];
    compactor.observe(usage(11_000), b.request);
    compactor.observe(usage(20_000), a.request);
    expect((await compactor.prepare(dense)).report.after.tokens / 20_000).toBeCloseTo(1.03, 1);
    expect((await compactor.prepare(sparse)).report.after.tokens / 11_000).toBeCloseTo(1.03, 1);
  });

  it("uses no reading that could belong to either, until they take turns again", async () => {
    const compactor = createCompactor({ budget: 100_000 });
    await Promise.all([compactor.prepare(dense), compactor.prepare(sparse)]);
    for (const tokens of [11_000, 20_000]) {
      expect(compactor.observe(usage(tokens))).toEqual({ used: false, reason: "unknown-request" });
    }
    await compactor.prepare(dense);
    expect(compactor.observe(usage(20_000)).used).toBe(true);
  });

  it("uses no reading for a request that it never handed out", async () => {
    const { compactor } = await prepared();
    expect(compactor.observe(usage(PROMPT), dense)).toEqual({ used: false, reason: "unknown-request" });
  });
});
