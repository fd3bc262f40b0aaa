import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { MockLanguageModelV3 } from "ai/test";
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { type Step, silence, startMockProvider } from "../../test/support/mock-provider.js";
import { type AiSdkModel, createSummarizer, type SummarizerOptions, type SummaryTask } from "./summarizer.js";

const GOOD = "The user asked for a parser. It is done.";
const KEY = "dummy-key";
const task: SummaryTask = {
  messages: [{ role: "user", parts: [{ kind: "text", text: "Write a parser. ".repeat(900), block: [] }] }],
  from: 0,
  to: 1,
  previous: undefined,
  maxTokens: 200,
  count: (text) => Math.ceil(text.length / 4),
};

async function serve(...script: Step[]) {
  const mock = await startMockProvider(...script);
  onTestFinished(mock.close);
  return mock;
}

async function run(model: string, script: Step[], options: Partial<SummarizerOptions> = {}) {
  const { baseURL, requests } = await serve(...script);
  const result = await createSummarizer({ model, baseURL, apiKey: KEY, window: 20_000, ...options }).summarize(task);
  return { result, requests };
}

afterEach(() => vi.unstubAllEnvs());

describe.each([
  ["openai:gpt-5-mini", "/v1/chat/completions"],
  ["openai:gpt-5-codex", "/v1/responses"],
  ["anthropic:claude-haiku-4-5", "/v1/messages"],
  ["google:gemini-2.5-flash", "/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse"],
  ["ollama:qwen3:8b", "/v1/chat/completions"],
  ["openai-compatible:org/model:free", "/v1/chat/completions"],
])("%s", (model, path) => {
  it("takes only the text, and sends no tools or sampling parameters", async () => {
    const { result, requests } = await run(model, [{ text: GOOD, reasoning: "Let me think.", inputTokens: 4321 }]);
    expect(result).toEqual({ ok: true, text: GOOD, unknownNames: [], calls: 1, inputTokens: 4321, outputTokens: 10 });
    const [request] = requests;
    expect(request?.path).toBe(path);
    expect(JSON.stringify(request?.headers)).toContain(KEY);
    expect(JSON.stringify(request?.body)).not.toMatch(/"(?:temperature|top_?p|top_?k|tools)"/i);
    expect(JSON.stringify(request?.body)).toMatch(/"max\w+tokens":5000/i);
    expect(request?.body.store).toBe(model.startsWith("openai:") ? false : undefined);
    expect(request?.body.model ?? "gemini-2.5-flash").toBe(model.replace(/^.*?:/, ""));
  });

  it.each<[string, Step, string]>([
    ["says nothing", "", "empty"],
    ["stops on length", { text: GOOD, finish: "length" }, "incomplete"],
    ["calls a tool", { text: GOOD, finish: "tool" }, "incomplete"],
    ["dies mid-stream", { text: GOOD, cut: "die" }, "incomplete"],
    ["ends its stream early", { text: GOOD, cut: "end" }, "incomplete"],
    ["is filtered", { text: GOOD, finish: "filter" }, "refusal"],
    ["repeats itself", "I will now check the file. ".repeat(20), "loop"],
  ])("asks once more, then gives up, when the model %s", async (_, step, reason) => {
    expect((await run(model, [step])).result).toMatchObject({ ok: false, reason, calls: 2 });
    expect((await run(model, [step, GOOD])).result).toMatchObject({ ok: true, text: GOOD, calls: 2 });
  });

  const overflow = "prompt is too long: 9000 tokens > 4000 maximum";
  it.each<Step>([{ status: 400, message: overflow }, { error: overflow }])("sends less after %j", async (step) => {
    const { result, requests } = await run(model, [step, GOOD]);
    expect(result.ok).toBe(true);
    for (const { text } of requests.slice(1)) expect(task.count(text)).toBeLessThan(3000);
  });

  it("keeps a rejected key out of the report", async () => {
    const { result } = await run(model, [{ status: 401, message: `Incorrect key ${KEY}.` }]);
    expect(result).toMatchObject({ reason: "error", detail: "HTTP 401: Incorrect key [secret].", calls: 1 });
  });

  it.each<Step>([silence, { text: GOOD, cut: "hang" }])("hangs up at the deadline (%#)", async (step) => {
    const { result, requests } = await run(model, [step], { timeoutMs: 200 });
    expect(result).toMatchObject({ ok: false, reason: "timeout", calls: 1 });
    await requests[0]?.closed;
  });
});

describe("retries", () => {
  const model = "openai-compatible:local";
  const now = { "retry-after-ms": "1" };

  it("sends the same again after a throttle or an outage", async () => {
    const throttle = { status: 429, message: "Too many tokens, please wait", headers: now };
    const { result, requests } = await run(model, [throttle, { status: 503 }, GOOD]);
    expect(result).toMatchObject({ ok: true, calls: 3 });
    expect(new Set(requests.map(({ text }) => text)).size).toBe(1);
  });

  it.each<[Step, number]>([
    [{ status: 500, headers: now }, 4],
    [{ status: 429, headers: { "retry-after": "3600" } }, 1],
    [{ status: 429, message: "insufficient_quota" }, 1],
    [{ status: 400, message: "Input is too long for requested model" }, 5],
  ])("are bounded for %j", async (step, calls) => {
    expect((await run(model, [step])).result).toMatchObject({ ok: false, reason: "error", calls });
  });

  it("asks for less output where the model allows less", async () => {
    const { result, requests } = await run(model, [{ status: 400, message: "max_tokens is too large: 5000" }, GOOD]);
    expect(result.ok).toBe(true);
    expect(requests.map(({ body }) => body.max_tokens)).toEqual([5000, 2500]);
  });

  it("discards the summary of a prompt that the server cut in silence", async () => {
    const step: Step = ({ text }) => (task.count(text) > 2048 ? { text: "Half of it.", inputTokens: 1026 } : GOOD);
    const { result, requests } = await run("ollama:qwen3", [step]);
    expect(result).toMatchObject({ ok: true, text: GOOD });
    expect(requests.filter(({ text }) => text.includes("Half of it."))).toEqual([]);
  });

  it("assumes a small window of Ollama, whatever the model's name", async () => {
    const { requests } = await run("ollama:gpt-4.1", [GOOD], { window: undefined });
    for (const { text, body } of requests) expect(task.count(text) + Number(body.max_tokens)).toBeLessThan(4096);
  });
});

describe("keys", () => {
  it.each([
    ["openai", "OPENAI_API_KEY"],
    ["anthropic", "ANTHROPIC_API_KEY"],
    ["gemini", "GEMINI_API_KEY"],
    ["ollama", undefined],
    ["openai-compatible", undefined],
  ])("%s gets only its own from the environment", async (provider, own) => {
    vi.stubEnv("GOOGLE_GENERATIVE_AI_API_KEY", "");
    for (const name of ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"]) vi.stubEnv(name, `dummy-${name}`);
    const { requests } = await run(`${provider}:some-model`, [GOOD], { apiKey: undefined });
    expect(JSON.stringify(requests[0]?.headers).match(/(?<=dummy-)\w+/g)).toEqual(own ? [own] : null);
  });

  it("do not follow a redirect", async () => {
    const elsewhere = await serve(GOOD);
    const { result } = await run("anthropic:some-model", [{ status: 307, headers: { location: elsewhere.baseURL } }]);
    expect(result).toMatchObject({ reason: "error", calls: 1 });
    expect(elsewhere.requests).toEqual([]);
  });
});

describe("an AI SDK model", () => {
  it.each([createOpenAI, createAnthropic])("is called through its own stream (%#)", async (create) => {
    const { baseURL, requests } = await serve(GOOD);
    const result = await createSummarizer(create({ baseURL, apiKey: KEY })("some-model")).summarize(task);
    expect(result).toMatchObject({ ok: true, text: GOOD });
    expect(requests[0]?.body.store).toBe(create === createOpenAI ? false : undefined);
  });

  it.each([
    ["v2", "stop", { inputTokens: 7, outputTokens: 3 }],
    ["v4", { unified: "stop" }, { inputTokens: { total: 7 }, outputTokens: { total: 3 } }],
  ])("may follow %s and be unable to stream", async (specificationVersion, finishReason, usage) => {
    const content = ["reasoning", "text"].map((type) => ({ type, text: GOOD }));
    const doGenerate = async () => ({ content, finishReason, usage });
    const model: AiSdkModel = Object.assign(new MockLanguageModelV3(), { specificationVersion, doGenerate });
    const result = await createSummarizer(model).summarize(task);
    expect(result).toMatchObject({ ok: true, text: GOOD, inputTokens: 7, outputTokens: 3 });
  });

  it("is cut off when it streams without end", async () => {
    const pull = (stream: ReadableStreamDefaultController) => stream.enqueue({ type: "text-delta", delta: GOOD });
    const model = new MockLanguageModelV3({ doStream: async () => ({ stream: new ReadableStream({ pull }) }) });
    expect(await createSummarizer(model).summarize(task)).toMatchObject({ reason: "incomplete" });
  });
});
