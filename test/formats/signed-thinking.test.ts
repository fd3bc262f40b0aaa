import { createHash } from "node:crypto";
import { expect, it } from "vitest";
import { compact, createCompactor, type Fold, type Result } from "../../src/index.js";
import { throughJson } from "../support/checks.js";
import { prose } from "../support/conversation.js";
import { violations } from "../support/wire-rules.js";

type Block = { type: string; signature?: string; [field: string]: unknown };
type Message = { role: string; content: Block[] };
type Body = { model: string; max_tokens: number; system: string; messages: Message[] };

const isThinking = ({ type }: Block) => type === "thinking";
const thinkingIn = (messages: Message[]) => messages.flatMap(({ content }) => content.filter(isThinking));

/** A provider that signs thinking over all that precedes it, and refuses what rules A13 to A15 forbid. */
function bindingProvider() {
  const removed = new Set<unknown>();
  const issued: string[] = [];
  const sign = (system: string, messages: Message[]) => {
    const prefix = messages.map(({ role, content }) => [role, content.filter((block) => !isThinking(block))]);
    return createHash("sha256")
      .update(JSON.stringify([system, prefix]))
      .digest("base64");
  };
  return function respond({ system, messages }: Body): Message {
    for (const [at, { content }] of messages.entries()) {
      for (const { signature } of content.filter(isThinking)) {
        if (signature !== sign(system, messages.slice(0, at))) throw new Error(`stale thinking in message ${at}`);
        if (removed.has(signature)) throw new Error(`removed thinking came back in message ${at}`);
      }
    }
    const sent = thinkingIn(messages).map(({ signature }) => signature);
    if (!issued.join().includes(sent.join())) throw new Error("thinking has a gap");
    for (const signature of issued) if (!sent.includes(signature)) removed.add(signature);

    const signature = sign(system, messages);
    const turn = issued.push(signature);
    const call = { type: "tool_use", id: `toolu_${turn}`, name: "Read", input: { path: `${turn}.ts` } };
    return { role: "assistant", content: [{ type: "thinking", thinking: prose(turn, 30), signature }, call] };
  };
}

async function runAgent(model: string, steps: number, prepare: (body: Body) => Promise<Result<Body>>) {
  const respond = bindingProvider();
  const messages: Message[] = [{ role: "user", content: [{ type: "text", text: "Speed up the export." }] }];
  const body = () => ({ model, max_tokens: 1024, system: "Be brief.", messages: [...messages] });
  const results: Result<Body>[] = [];
  for (let turn = 1; turn <= steps; turn++) {
    const result = await prepare(body());
    expect(violations("anthropic", result.request)).toEqual([]);
    const content = prose(turn, turn % 13 === 0 ? 6000 : 250);
    messages.push(respond(result.request), {
      role: "user",
      content: [{ type: "tool_result", tool_use_id: `toolu_${turn}`, content }],
    });
    results.push(result);
  }
  return { results, body: body(), folds: results.filter(({ report }) => report.outcome === "folded") };
}

const unchanged = (body: Body) => compact(body, { budget: 1e9 });

it("the mock refuses thinking whose prefix was edited", async () => {
  const dropFirstStep = (body: Body) =>
    unchanged(body.messages.length > 5 ? { ...body, messages: body.messages.toSpliced(1, 2) } : body);
  await expect(runAgent("claude-opus-5-5", 5, dropFirstStep)).rejects.toThrow("stale thinking");
});

it.each(["claude-opus-5-5", "claude-fable-5-1", "us.anthropic.claude-sonnet-5-5-v1:0", "a-gateway-alias"])(
  "%s is never sent stale thinking, over several folds",
  async (model) => {
    const { folds, results } = await runAgent(model, 45, createCompactor({ budget: 6000 }).prepare);
    expect(folds.length).toBeGreaterThan(3);
    for (const { request } of folds) expect(thinkingIn(request.messages)).toEqual([]);
    const sinceFold = results.filter(({ fold }) => fold).map(({ request }) => thinkingIn(request.messages).length);
    expect(Math.max(...sinceFold)).toBeGreaterThan(2);
  },
);

it("a stateless caller that hands the fold back is never sent stale thinking", async () => {
  let fold: Fold | undefined;
  const { folds } = await runAgent("claude-opus-5-5", 30, async (body) => {
    const result = await compact(body, { budget: 6000, fold });
    fold = result.fold && throughJson(result.fold);
    return result;
  });
  expect(folds.length).toBeGreaterThan(3);
});

it("removed thinking stays out when the budget grows", async () => {
  const compactor = createCompactor();
  const prepare = (body: Body) => compactor.prepare(body, { budget: body.messages.length < 40 ? 6000 : 500_000 });
  const { results } = await runAgent("claude-opus-5-5", 25, prepare);
  expect(results.at(-1)?.report.outcome).toBe("reused");
});

it("a model that does not bind thinking gets the latest response's back whole", async () => {
  const { body } = await runAgent("claude-sonnet-4-5", 12, unchanged);
  const { request } = await compact(body, { budget: 4000, keepTailRatio: 1 });
  expect(request.messages.at(-2)).toBe(body.messages.at(-2));
});

it("redacted thinking goes with the rest, and text and calls stay", async () => {
  const { body } = await runAgent("claude-opus-5-5", 12, unchanged);
  const [thinking, call] = body.messages.at(-2)?.content ?? [];
  const said = { type: "text", text: "Reading on." };
  const content = [thinking, { type: "redacted_thinking", data: "c2VhbGVk" }, said, call] as Block[];
  const messages = body.messages.with(-2, { role: "assistant", content });
  const { request, report } = await compact({ ...body, messages }, { budget: 4000 });
  expect(request.messages.at(-2)?.content).toEqual([said, call]);
  expect(report.messages.at(-2)).toMatchObject({ fate: "shortened", reason: "stale thinking removed" });
});
