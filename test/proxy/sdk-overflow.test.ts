import { describe, expect, it } from "vitest";
import { prose } from "../support/filler.js";
import { scriptedReply, TASK } from "../support/strict-provider/agent.js";
import { type Api, overflowInStream, type Raw, type Reply } from "../support/strict-provider/index.js";
import { clients } from "../support/strict-provider/sdk-clients.js";
import { BUDGET, breaksIn, expectSteady, sharedProxy, textOf } from "./sdk-harness.js";

const SERVED = 8000;
const OUTPUT = 1024;
const [anthropic, chat, responses, gemini] = ["anthropic", "openai-chat", "openai-responses", "gemini"] as const;

const shared = sharedProxy();
let models = 0;

/** On a model of its own, so that nothing learnt in one test helps or harms the next. */
const start = (api: Api, stream: boolean) =>
  shared.start({ api, stream, model: `${clients[api].model}-v${models++}`, output: (step) => prose(step, 500) });

const error = (message: string, fields = {}, status = 400): Raw => ({
  status,
  body: { error: { message, ...fields } },
});
const typed = (message: string, type = "invalid_request_error", status = 400): Raw => ({
  status,
  body: { type: "error", error: { type, message } },
});
const tooLong = { code: "context_length_exceeded" };

/** The signal for `n` tokens in a window of `m`; none means the API's own. */
type Row = [name: string, api: Api, signal?: (n: number, m: number) => Raw];

// biome-ignore format: one row a line
const withLimit: Row[] = [
  ["O1 Anthropic", anthropic],
  ["O2 Anthropic before 4.5", anthropic, (n, m) => typed(`input length and \`max_tokens\` exceed context limit: ${n} + ${OUTPUT} > ${m + OUTPUT}, decrease input length or \`max_tokens\` and try again`)],
  ["O4 OpenAI", chat],
  ["O4 configured limit", chat, (n, m) => error(`Input tokens exceed the configured limit of ${m} tokens. Your messages resulted in ${n} tokens.`, tooLong)],
  ["O6 Gemini", gemini],
  ["O8 OpenRouter", chat, (n, m) => error(`This endpoint's maximum context length is ${m} tokens. However, you requested about ${n} tokens (${n} of text input).`, { code: 400 })],
  ["O8 input length", chat, (n, m) => error(`Input length ${n} exceeds the maximum allowed input length of ${m} tokens.`)],
  ["O11 xAI", chat, (n, m) => ({ status: 400, body: { code: "Client specified an invalid argument", error: `This model's maximum prompt length is ${m} but the request contains ${n} tokens.` } })],
  ["O12 Mistral", chat, (n, m) => ({ status: 400, body: { object: "error", code: "3051", message: `Prompt contains ${n} tokens and 0 draft tokens, too large for model with ${m} maximum context length` } })],
  ["O13 DeepSeek", chat, (n, m) => error(`This model's maximum context length is ${m + OUTPUT} tokens. However, you requested ${n + OUTPUT} tokens (${n} in the messages, ${OUTPUT} in the completion).`)],
  ["O14 vLLM", chat, (_, m) => error(`This model's maximum context length is ${m + OUTPUT} tokens. However, you requested ${OUTPUT} output tokens and your prompt contains at least ${m + 1} input tokens, for a total of at least ${m + OUTPUT + 1} tokens.`)],
  ["O15 llama.cpp", chat, (n, m) => error("the request exceeds the available context size, try increasing it", { type: "exceed_context_size_error", n_prompt_tokens: n, n_ctx: m })],
  ["O18 Together", chat, (n, m) => error(`The input (${n} tokens) is longer than the model's context length (${m} tokens).`)],
  ["O18 Copilot", chat, (n, m) => error(`prompt token count of ${n} exceeds the limit of ${m}`)],
  ["O18 Kimi", anthropic, (n, m) => typed(`Your request exceeded model token limit: ${m} (requested: ${n})`)],
  ["O18 DashScope", chat, (_, m) => error(`Range of input length should be [1, ${m}]`)],
];

// biome-ignore format: one row a line
const withoutLimit: Row[] = [
  ["O5 Responses", responses],
  ["O5 the model's window", responses, () => error("The request exceeds the model's context window.")],
  ["O5 this model's window", responses, () => error("Your input exceeds this model's context window.")],
  ["O7 Bedrock", anthropic, () => ({ status: 400, body: { message: "Input is too long for requested model." } })],
  ["O10 Groq", chat, () => error("Please reduce the length of the messages or completion.")],
  ["O11 input_too_large", responses, () => error("The request was refused.", { code: "input_too_large" })],
  ["O17 Ollama", chat, () => error("the prompt is longer than the context length currently available to the model")],
  ["O17 Ollama, older", chat, () => ({ status: 400, body: { error: "prompt too long; exceeded max context length" } })],
  ["O18 LM Studio", chat, () => ({ status: 400, body: { error: "The number of tokens to keep from the initial prompt is greater than the context length." } })],
  ["O18 MiniMax", anthropic, () => typed("invalid params, context window exceeds limit (2013)")],
  ["O18 z.ai", chat, () => error("Prompt too long", { code: "1261" })],
  ["O18 z.ai, max length", chat, () => error("Prompt exceeds max length", { code: "1261" })],
  ["O18 LiteLLM", chat, () => error("litellm.ContextWindowExceededError: litellm.BadRequestError")],
  ["O18 generic", chat, () => error("Input exceeds model's maximum context length.")],
  ["O18 Cerebras, 400 with no body", chat, () => ({ status: 400 })],
  ["O18 Cerebras, 413 with no body", chat, () => ({ status: 413 })],
];

/** Runs a session several times the served window, in which the client must see no error. */
async function overflowsIn(api: Api, stream: boolean, signal?: (n: number, m: number) => Raw | Reply) {
  const { options } = shared.provider;
  options.window = SERVED;
  options.overflow = signal && (({ tokens }, window) => signal(tokens, window));
  const { agent, seen } = start(api, stream);
  await agent.run(36);
  const accepted = seen().filter(({ refusal }) => !refusal);
  expect(shared.provider.refusals.filter((refusal) => !refusal.startsWith("OVERFLOW"))).toEqual([]);
  expect(accepted.filter((request) => !textOf(request).includes(TASK))).toEqual([]);
  // Learning far too small a limit would show as a fold every few steps.
  expect(breaksIn(accepted).length).toBeLessThanOrEqual(9);
  return shared.provider.refusals.length;
}

describe("a served window smaller than the budget", () => {
  it.each(withLimit)("is learnt from one refusal: %s", async (_, api, signal) => {
    expect(await overflowsIn(api, false, signal)).toBe(1);
  });

  it.each(withoutLimit)("is found within two refusals that name no limit: %s", async (_, api, signal) => {
    expect(await overflowsIn(api, false, signal)).toBeOneOf([1, 2]);
  });

  it.each([anthropic, chat, responses, gemini])("is learnt when the client of %s streams", async (api) => {
    expect(await overflowsIn(api, true)).toBeOneOf([1, 2]);
  });

  it("is learnt from an error inside a 200 stream: O5", async () => {
    expect(await overflowsIn(responses, true, overflowInStream)).toBeOneOf([1, 2]);
  });

  describe.each([false, true])("that gives no error (streaming: %s)", (stream) => {
    it("is learnt from the stop reason: O3", async () => {
      const signal = () => ({ text: "I was about to", stop: "model_context_window_exceeded" });
      expect(await overflowsIn(anthropic, stream, signal)).toBeOneOf([1, 2]);
    });

    it("is learnt from usage far below what was sent: O16", async () => {
      const signal = (_: number, m: number) => ({ text: "What was the task?", reportedTokens: m / 2 + 2 });
      expect(await overflowsIn(chat, stream, signal)).toBeOneOf([1, 2]);
    });

    it("never makes the count drift past the budget: O9", async () => {
      const { options } = shared.provider;
      options.window = SERVED;
      options.overflow = (request, window) => ({ ...scriptedReply(request), reportedTokens: window });
      const { agent, seen } = start(chat, stream);
      await agent.run(50);
      expect(Math.max(...seen().map(({ tokens }) => tokens))).toBeLessThanOrEqual(BUDGET);
    });
  });

  it("reaches the client as an error, after a few tries, where nothing can fit", async () => {
    const { agent, seen } = start(responses, false);
    await agent.run(10);
    shared.provider.options.window = 50;
    await expect(agent.send()).rejects.toMatchObject({ status: 400 });
    expect(seen().length - 10).toBeLessThanOrEqual(5);
  });
});

// biome-ignore format: one row a line
const lookAlikes: [name: string, api: Api, answer: Raw][] = [
  ["L1 OpenAI's quota", chat, error("Request too large for gpt-4.1 in organization org-x on tokens per min (TPM): Limit 6000, Requested 7400. The input or output tokens must be reduced in order to run successfully.", { code: "rate_limit_exceeded" }, 429)],
  ["L2 Groq's quota", chat, error("Request too large for model `llama` on tokens per minute (TPM): Limit 6000, Requested 7400, please reduce your message size and try again.", { code: "rate_limit_exceeded" }, 413)],
  ["L3 Bedrock's throttle", anthropic, typed("ThrottlingException: Too many tokens, please wait before trying again.", "api_error", 429)],
  ["L3 behind a gateway", chat, error("ThrottlingException: Too many tokens, please wait before trying again.")],
  ["L4 rate limit", anthropic, typed("This request would exceed the rate limit of 6,000 input tokens per minute. Reduce the prompt length or the maximum tokens requested.", "rate_limit_error", 429)],
  ["L4 overloaded", anthropic, typed("Overloaded", "overloaded_error", 529)],
  ["L4 spend limit", anthropic, typed("You have reached your specified API usage limits.")],
  ["L4 Gemini's quota", gemini, error("Quota exceeded for metric: generate_content_input_token_count, limit: 6000", { status: "RESOURCE_EXHAUSTED" }, 429)],
  ["L5 too many bytes", anthropic, typed("Request exceeds the maximum size", "request_too_large", 413)],
  ["L5 a gateway's limit", chat, { status: 413, body: "Request Entity Too Large" }],
  ["L6 images", anthropic, typed("At least one of the image dimensions exceed max allowed size for many-image requests: 2000 pixels")],
  ["L7 one long field", responses, error("Invalid 'input[3].call_id': string too long. Expected a string with maximum length 64, but got a string with length 83 instead.", { code: "string_above_max_length" })],
  ["L8 pairing", anthropic, typed("messages.4: `tool_use` ids were found without `tool_result` blocks immediately after")],
  ["L8 a template", chat, error("Conversation roles must alternate user/assistant/user/assistant/...", {}, 500)],
];

it.each(lookAlikes)("passes on an error that is no overflow, and learns nothing: %s", async (_, api, answer) => {
  const { options } = shared.provider;
  const { agent, seen } = start(api, false);
  await agent.run(11);
  options.reply = () => answer;
  await expect(agent.send()).rejects.toMatchObject({ status: answer.status });
  expect(seen()).toHaveLength(12);
  options.reply = scriptedReply;
  await agent.run(14);
  expectSteady(seen(), 1);
});

it("keeps a session going behind a gateway that caps the body, without taking the cap for the window", async () => {
  const cap = 200_000;
  const { options } = shared.provider;
  options.reply = (request) =>
    Number(request.headers["content-length"]) > cap
      ? { status: 413, body: "Request Entity Too Large" }
      : scriptedReply(request);
  const { agent, seen } = start(chat, false);
  // Many bytes in few tokens.
  agent.output = (step) => `${prose(step, 20)}${" ".repeat(30_000)}.`;
  await agent.run(20);
  expect(seen().filter(({ status }) => status === 413).length).toBeOneOf([1, 2]);

  const other = shared.start({ api: chat, model: agent.model, key: agent.key });
  await other.agent.run(20);
  expectSteady(other.seen(), 1);
});
