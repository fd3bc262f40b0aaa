import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { describe, expect, it, onTestFinished } from "vitest";
import { prose } from "../filler.js";
import { blocksOf, type Node } from "../rules/wire.js";
import { type Agent, createAgent, scriptedReply } from "./agent.js";
import { type Api, continues, overflowInStream, pricesOf, startStrictProvider } from "./index.js";
import { apis, clients } from "./sdk-clients.js";

async function session(api: Api, steps: number, stream = false) {
  const provider = await startStrictProvider({ reply: scriptedReply });
  onTestFinished(provider.close);
  const agent = createAgent({ api, url: provider.url, stream });
  await agent.run(steps);
  const post = (path: string, body: object, headers = {}) =>
    fetch(provider.url + path, { method: "POST", body: JSON.stringify(body), headers });
  /** The first rule that the agent's history breaks. */
  async function verdict() {
    const sent = await agent.send().then(
      () => true,
      () => false,
    );
    return sent ? "accepted" : provider.refusals.at(-1)?.split(" ")[0];
  }
  return { provider, agent, post, verdict };
}

function edit(agent: Agent, from: string | RegExp, to: string) {
  agent.history = JSON.parse(JSON.stringify(agent.history).replace(from, to));
}

const withoutThinking = (history: Node[], ...indexes: number[]) =>
  history.map((message, at) =>
    indexes.includes(at)
      ? { ...message, content: blocksOf(message.content).filter(({ type }) => type !== "thinking") }
      : message,
  );

describe.each(apis)("%s", (api) => {
  it.each([false, true])("serves the official SDK and bills by cached prefix (streaming: %s)", async (stream) => {
    const { provider, agent } = await session(api, 25, stream);
    const answer = await agent.step();
    const [before, last] = provider.requests.slice(-2);
    if (!before || !last?.charge) throw new Error("Nothing was recorded.");
    expect(provider.refusals).toEqual([]);
    expect(answer).toMatchObject({ text: scriptedReply(last).text, promptTokens: last.tokens });
    expect([continues(before, last), continues(last, before)]).toEqual([true, false]);
    const read = api === "anthropic" ? before.tokens : before.tokens - (before.tokens % 128);
    const prices = pricesOf(last);
    expect(last.charge.cost).toBeCloseTo(read * prices.read + (last.tokens - read) * prices.write);

    agent.system += " Be brief.";
    agent.history = agent.history.slice(0, 1);
    await agent.send();
    expect(provider.requests.at(-1)?.charge?.read).toBe(0);
  });

  it("refuses a call with no result, a lone surrogate and a prompt over the window", async () => {
    const { provider, agent, verdict } = await session(api, 3);
    const { history } = agent;
    agent.history = history.with(-1, clients[api].user("Never mind."));
    expect(await verdict()).toMatch(/^(?:A1|C1|R1|G3)$/);
    agent.history = [...history, clients[api].user("\ud83d")];
    expect(await verdict()).toBe("X7");
    agent.history = history;
    provider.options.window = provider.count(api, clients[api].body(agent));
    expect(await verdict()).toBe("accepted");
    provider.options.window--;
    expect(await verdict()).toBe("OVERFLOW");
  });
});

describe("thinking", () => {
  it("is bound to the system prompt and earlier messages, on models that bind it", async () => {
    const { agent, verdict, post } = await session("anthropic", 3);
    const { history } = agent;
    edit(agent, "完了", "");
    expect(await verdict()).toBe("A14");
    expect((await post("/v1/messages/count_tokens", clients.anthropic.body(agent))).status).toBe(400);
    agent.history = history;
    agent.system += "!";
    expect(await verdict()).toBe("A14");
    agent.history = withoutThinking(history, 1, 3, 5);
    expect(await verdict()).toBe("accepted");

    Object.assign(agent, { model: "claude-sonnet-4-5", history: history.slice(0, 1) });
    await agent.run(3);
    agent.system += "!";
    expect(await verdict()).toBe("accepted");
    edit(agent, '"thinking":"', '"thinking":"!');
    expect(await verdict()).toBe("A13");
  });

  it("may go from either end, but leaves no gap and never returns", async () => {
    const { agent, verdict } = await session("anthropic", 3);
    const { history } = agent;
    agent.history = withoutThinking(history, 3);
    expect(await verdict()).toBe("A15");
    for (const end of [1, 5]) {
      agent.history = withoutThinking(history, end);
      agent.steps = 0;
      await agent.step();
      expect(await verdict()).toBe("accepted");
      agent.history = [...history, ...agent.history.slice(history.length)];
      expect(await verdict()).toBe("A15");
    }
  });

  it("is not partly dropped from the latest response", async () => {
    const { agent, verdict } = await session("anthropic", 4);
    const content = blocksOf(agent.history.at(-2)?.content).toSpliced(1, 1);
    agent.history = agent.history.with(-2, { role: "assistant", content });
    expect(await verdict()).toBe("A13");
  });

  it("is dropped instead of refused under drop_block, which needs its beta", async () => {
    const { agent, post } = await session("anthropic", 2);
    const thinking = { type: "adaptive", block_binding: { prefix_mismatch_behavior: "drop_block" } };
    const body = { ...clients.anthropic.body({ ...agent, system: "Changed." }), thinking };
    expect((await post("/v1/messages", body)).status).toBe(400);
    const response = await post("/v1/messages", body, { "anthropic-beta": "thinking-binding-controls-2026-08-01" });
    expect(await response.json()).toMatchObject({ input_transformations: { length: 2 } });
  });
});

it("ties encrypted reasoning to its id and its account", async () => {
  const { agent, verdict } = await session("openai-responses", 2);
  agent.key = "other";
  expect(await verdict()).toBe("R6");
  agent.key = "dummy";
  edit(agent, '"rs_', '"rs_0');
  expect(await verdict()).toBe("R6");
  edit(agent, "encrypted_content", "other");
  expect(await verdict()).toBe("R5");
});

it("wants Gemini's signatures in the current turn only", async () => {
  const { agent, verdict } = await session("gemini", 2);
  edit(agent, "src/", "lib/");
  expect(await verdict()).toBe("G6");
  edit(agent, /,"thoughtSignature":"[^"]+"/, "");
  expect(await verdict()).toBe("G5");
  agent.history.push({ role: "model", parts: [{ text: "Done." }] }, clients.gemini.user("Next."));
  expect(await verdict()).toBe("accepted");
});

it("can deliver an overflow inside a stream", async () => {
  const { provider, agent } = await session("openai-responses", 0, true);
  Object.assign(provider.options, { window: 10, overflow: overflowInStream });
  await expect(agent.send()).rejects.toThrow("exceeds the context window");
  expect(provider.requests[0]?.status).toBe(200);
});

it("counts near o200k, times the ratio", async () => {
  const { provider } = await session("openai-chat", 0);
  const content = prose(1, 5000);
  provider.options.ratio = 1.5;
  const ratio = provider.count("openai-chat", { messages: [{ role: "user", content }] }) / countTokens(content);
  expect(ratio).toBeCloseTo(1.5, 1);
});
