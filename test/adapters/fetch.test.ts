import { once } from "node:events";
import type { ServerResponse } from "node:http";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { expect, onTestFinished, test } from "vitest";
import { keepfoldFetch, type Notice } from "../../src/adapters/fetch.js";
import { openStore } from "../../src/recall/index.js";
import { history, PATHS, plainUpstream, SSE_TYPE, sse } from "../proxy/rig.js";
import { png, prose, step, toRequest, user } from "../support/conversation.js";
import { freshDatabase } from "../support/databases.js";
import {
  continues,
  overflowInStream,
  type StrictOptions,
  startStrictProvider,
} from "../support/strict-provider/index.js";

async function strict(options: StrictOptions = {}) {
  const reply = () => ({
    reasoning: "Next file.",
    text: "Reading.",
    calls: [{ name: "Read", input: { path: "a.txt" } }],
  });
  const provider = await startStrictProvider({ reply, ...options });
  onTestFinished(provider.close);
  const folds = () => provider.requests.filter((each, at, all) => at > 0 && !continues(all[at - 1], each)).length;
  return { provider, folds, baseURL: provider.url, apiKey: "dummy", maxRetries: 0 };
}

const post = (send: typeof fetch, url: string, body: object, key = "dummy") =>
  send(url, { method: "POST", headers: { "x-api-key": key }, body: JSON.stringify(body) }).then(async (response) => {
    await response.arrayBuffer();
    return response.headers.get("x-keepfold-outcome");
  });

test("the Anthropic client streams a long session with signed thinking, and keeps its own history whole", async () => {
  const { provider, folds, ...settings } = await strict({ window: 12_000, ratio: 1.3 });
  const client = new Anthropic({ ...settings, fetch: keepfoldFetch({ budget: 10_000 }) });
  const { tools } = history(0);
  const messages: Anthropic.MessageParam[] = [{ role: "user", content: "Audit the ledger." }];
  for (let at = 0; at < 80; at++) {
    const body = { model: "claude-opus-5-5", max_tokens: 1000, tools, messages };
    const { content } = await client.messages.stream(body).finalMessage();
    const result = { type: "tool_result", tool_use_id: content.at(-1).id, content: prose(at, 250) } as const;
    messages.push({ role: "assistant", content }, { role: "user", content: [result] });
  }
  expect(provider.refusals).toEqual([]);
  expect(folds()).toBeGreaterThan(2);
  expect(folds()).toBeLessThan(8);
  // Uncalibrated, the safe ratio for this model would fold at two thirds of this.
  expect(Math.max(...provider.requests.map(({ tokens }) => tokens))).toBeGreaterThan(8000);
  expect(JSON.stringify(provider.requests.at(-1)?.history[0])).toContain("Audit the ledger.");
});

test("the OpenAI client never sees an overflow inside a stream, and the limit is remembered", async () => {
  const { provider, folds: _, ...settings } = await strict({ window: 6000, overflow: overflowInStream });
  const notices: Notice[] = [];
  const fetch = keepfoldFetch({ onNotice: (notice) => notices.push(notice) });
  const client = new OpenAI({ ...settings, baseURL: `${provider.url}/v1`, fetch });
  for (const task of ["One.", "Two.", "Three."]) {
    const response = await client.responses.stream(history(30, "openai-responses", task)).finalResponse();
    expect(response.output_text).toBe("Reading.");
  }
  expect(provider.refusals).toEqual(Array(2).fill(expect.stringContaining("OVERFLOW")));
  expect(notices.map(({ level }) => level)).toEqual(["warn", "warn", "info"]);
});

test("a server that cuts prompts silently has its window learned, and one with a made-up count does not", async () => {
  const sizes = async (reported: (tokens: number) => number) => {
    const { provider } = await strict({ reply: ({ tokens }) => ({ text: "Yes.", reportedTokens: reported(tokens) }) });
    const send = keepfoldFetch({ onNotice: () => undefined });
    for (let steps = 1; steps <= 50; steps++) {
      await post(send, provider.url + PATHS["openai-chat"], { ...history(steps, "openai-chat"), model: "local" });
    }
    return Math.max(...provider.requests.slice(-15).map(({ tokens }) => tokens));
  };
  expect(await sizes((tokens) => Math.min(tokens, 4096))).toBeLessThan(4096);
  expect(await sizes((tokens) => (tokens > 4096 ? 2050 : tokens))).toBeLessThan(4096);
  expect(await sizes(() => 1000)).toBeGreaterThan(10_000);
  expect(await sizes(() => 3000)).toBeGreaterThan(10_000);
});

test("a body that is too large for a gateway loses its oldest images, and no text", async () => {
  const upstream = await plainUpstream((response, { body }) =>
    body.length > 500_000 ? response.writeHead(413).end("Request Entity Too Large") : response.end(),
  );
  const shots = Array.from({ length: 10 }, (_, at) =>
    step({ calls: [{ name: "Shot", args: {}, result: `screen ${at}`, images: [png(800, 600, 50_000)] }] }),
  );
  const send = keepfoldFetch({ onNotice: () => undefined });
  await post(send, upstream.url + PATHS.anthropic, toRequest("anthropic", [user("Look."), ...shots]));
  expect(upstream.seen).toHaveLength(2);
  expect(upstream.last().messages).toHaveLength(21);
  expect(JSON.stringify(upstream.last().messages[2])).toContain("removed by keepfold");
  expect(JSON.stringify(upstream.last().messages[20])).toContain("base64");
});

test("the note gets a cache marker where the client caches and one is free, lasting as long as those after it", async () => {
  const upstream = await plainUpstream();
  const send = keepfoldFetch({ budget: 4000 });
  const markerWith = async (markers: Record<number, object>) => {
    const body = history(40);
    for (const [at, marker] of Object.entries(markers))
      body.messages.at(Number(at)).content.at(-1).cache_control = marker;
    await post(send, upstream.url + PATHS.anthropic, body);
    return upstream.last().messages[0].content[0].cache_control;
  };
  const [brief, long] = [{ type: "ephemeral" }, { type: "ephemeral", ttl: "1h" }];
  expect(await markerWith({})).toBeUndefined();
  expect(await markerWith({ "-1": brief })).toEqual(brief);
  expect(await markerWith({ "-1": long })).toEqual(long);
  expect(await markerWith({ 2: brief })).toEqual(brief);
  const full = {
    ...history(40),
    cache_control: brief,
    system: Array(3).fill({ type: "text", text: "s", cache_control: brief }),
  };
  await post(send, upstream.url + PATHS.anthropic, full);
  expect(String(upstream.seen.at(-1)?.body).match(/cache_control/g)).toHaveLength(4);
});

test("old results that were shortened keep their fold, but not ones that were replaced, or another caller's", async () => {
  const upstream = await plainUpstream();
  const store = await openStore(await freshDatabase("sqlite"));
  onTestFinished(() => store.close());
  const send = keepfoldFetch({ budget: 4000, store });
  const withResult = (text: string, key?: string) => {
    const body = history(41, "openai-chat");
    body.messages[5].content = text;
    return post(send, upstream.url + PATHS["openai-chat"], body, key);
  };
  await post(send, upstream.url + PATHS["openai-chat"], history(40, "openai-chat"));
  expect(await withResult("[cleared]")).toBe("reused");
  expect(await store.list()).toHaveLength(1);
  expect(await withResult("[cleared]", "another")).toBe("folded");
  expect(await withResult(prose(999, 200))).toBe("folded");
});

test("other requests pass, a Request works as input, and cancelling the answer hangs up", async () => {
  let source!: ServerResponse;
  const upstream = await plainUpstream();
  const send = keepfoldFetch({ budget: 4000 });
  expect(await (await send(`${upstream.url}/v1/models`)).json()).toEqual({});
  upstream.respond = (response) => {
    source = response;
    response.writeHead(200, SSE_TYPE).write(sse({ type: "message_start" }));
  };
  const url = upstream.url + PATHS.anthropic;
  const response = await send(new Request(url, { method: "POST", body: JSON.stringify(history(40)) }));
  expect([response.url, upstream.last().messages.length < 20]).toEqual([url, true]);
  await Promise.all([once(source, "close"), response.body?.cancel()]);
});

test("a form that is posted to a path like a model's keeps its content type", async () => {
  const upstream = await plainUpstream();
  const body = new FormData();
  body.set("to", "someone");
  await keepfoldFetch()(`${upstream.url}/v3/mail/messages`, { method: "POST", body });
  expect(upstream.seen[0].request.headers["content-type"]).toContain("multipart/form-data; boundary=");
});

test("an onNotice that throws harms neither the request nor the process", async () => {
  const upstream = await plainUpstream();
  const onNotice = () => {
    throw new Error("The logger is closed.");
  };
  const body = { ...history(1), model: "house-model" };
  expect(await post(keepfoldFetch({ onNotice }), upstream.url + PATHS.anthropic, body)).toBe("untouched");
});
