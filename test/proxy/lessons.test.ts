import type { ServerResponse } from "node:http";
import { expect, test } from "vitest";
import { keepfoldFetch } from "../../src/adapters/fetch.js";
import { png, prose, step, toRequest, user } from "../support/conversation.js";
import { history, JSON_TYPE, PATHS, plainUpstream, SSE_TYPE, sse } from "./rig.js";

// One request's refusal must not shrink every other request for a day.

type Answer = (response: ServerResponse) => unknown;
const refuse =
  (message: string): Answer =>
  (response) =>
    response.writeHead(400, JSON_TYPE).end(message);
const NUMBERLESS = refuse('{"error":{"code":"context_length_exceeded"}}');

async function setUp(api: keyof typeof PATHS = "anthropic") {
  const answers: Answer[] = [];
  const upstream = await plainUpstream((response) => (answers.shift() ?? (() => response.end("{}")))(response));
  const send = keepfoldFetch({ onNotice: () => undefined });
  /** The upstream gives these answers, and then accepts. */
  async function post(body: object, ...given: Answer[]) {
    answers.push(...given);
    const response = await send(upstream.url + PATHS[api], { method: "POST", body: JSON.stringify(body) });
    await response.arrayBuffer();
    await new Promise(setImmediate);
    return response.headers.get("x-keepfold-outcome") ?? response.status;
  }
  return { post, another: () => post(history(40, api, "Other work.")) };
}

test("a stated window that keepfold's own count is far below teaches no smaller budget", async () => {
  const { post, another } = await setUp();
  const overflow = refuse("prompt is too long: 250000 tokens > 200000 maximum");
  for (const task of ["One.", "Two."]) expect(await post(history(20, "anthropic", task), overflow)).toBe("folded");
  expect(await another()).toBe("untouched");
});

test("a document of unknown length teaches none", async () => {
  const { post, another } = await setUp();
  for (const task of ["One.", "Two."]) {
    const body = history(20, "anthropic", task);
    body.messages[2].content.push({ type: "document", source: { type: "file", file_id: "file_1" } });
    expect(await post(body, NUMBERLESS)).toBe("folded");
  }
  expect(await another()).toBe("untouched");
});

test("an overflow after the model has begun, as from its own searches, teaches none", async () => {
  const { post, another } = await setUp("openai-responses");
  const events = sse({ type: "response.output_item.added" }, { type: "error", code: "context_length_exceeded" });
  await post(history(20, "openai-responses"), (response) => response.writeHead(200, SSE_TYPE).end(events));
  expect(await another()).toBe("untouched");
});

test("a guess holds from the second refusal on, and is never the reason to refuse a request", async () => {
  const { post, another } = await setUp();
  expect(await post(history(20), refuse(""))).toBe("folded");
  expect(await another()).toBe("untouched");
  await post(history(20, "anthropic", "Two."), refuse(""));
  expect(await another()).toBe("folded");
  expect(await post({ ...history(0), system: prose(1, 8000) })).toBe("untouched");
});

test("a stated window holds although the retry met a rate limit", async () => {
  const { post, another } = await setUp();
  await post(history(40), refuse("prompt is too long: 12000 tokens > 8000 maximum"), (each) =>
    each.writeHead(429).end(),
  );
  expect(await another()).toBe("folded");
});

test("one image that is too large does not limit how many there may be", async () => {
  const { post } = await setUp();
  const shot = () => step({ calls: [{ name: "Shot", args: {}, result: "screen", images: [png(800, 600, 1000)] }] });
  const shots = (task: string) => toRequest("anthropic", [user(task), shot(), shot()]);
  expect(await post(shots("One."), refuse("image exceeds 5 MB maximum"))).toBe("folded");
  expect(await post(shots("Two."))).toBe("untouched");
});

test("a tokenizer that is thriftier than keepfold's is not taken for a server that cuts prompts", async () => {
  const { post, another } = await setUp("openai-chat");
  // It starts where its count is trusted, and drifts below that.
  for (let steps = 10; steps <= 30; steps++) {
    const usage = JSON.stringify({ usage: { prompt_tokens: 1200 + steps * 140 } });
    await post(history(steps, "openai-chat"), (response) => response.writeHead(200, JSON_TYPE).end(usage));
  }
  expect(await another()).toBe("untouched");
});
