import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "vitest";
import { textOf } from "../support/checks.js";
import { type Script, toRequest } from "../support/conversation.js";
import { type Behaviour, type Received, startMockProvider } from "../support/mock-provider.js";
import { type Recorded, startStrictProvider } from "../support/strict-provider/index.js";
import type { Call, Driver, Running } from "./driver.js";

export const BUDGET = 6000;
export const PIN = "Prices are in Danish kroner.";
export const SUMMARIZER_WINDOW = 2500;

type Summarize = (request: Received) => Behaviour | Promise<Behaviour>;
export type Setup = "budget" | "summarizer" | "deadline" | "defaults";
export type Sent = Recorded & { readonly text: string };
export type Scene = Awaited<ReturnType<Awaited<ReturnType<typeof buildStage>>["scene"]>>;

/** One interface in front of a strict provider. It is started once for each setup, and scenes share it. */
export async function buildStage(driver: Driver) {
  const folder = mkdtempSync(join(tmpdir(), "keepfold-test-"));
  const provider = await startStrictProvider();
  const started = new Map<Setup, Running>();
  let summarize: Summarize = () => "Done.";
  const model = await startMockProvider((request) => summarize(request));
  const summarizer = { model: "ollama:mock", baseURL: model.baseURL, window: SUMMARIZER_WINDOW, timeoutMs: 60_000 };
  const options = {
    budget: { budget: BUDGET, pins: [PIN] },
    summarizer: { budget: BUDGET, summarizer },
    deadline: { budget: BUDGET, summarizer: { ...summarizer, timeoutMs: 1000 } },
    defaults: {},
  };

  async function start(setup: Setup) {
    await started.get(setup)?.close();
    started.set(setup, await driver({ ...options[setup], db: join(folder, `${setup}.db`), upstream: provider.url }));
  }

  async function scene(setup: Setup) {
    if (!started.has(setup)) await start(setup);
    const conversation = randomUUID();
    const summarizedBefore = model.requests.length;
    provider.refusals.length = 0;
    provider.options.reply = undefined;

    /** Whatever the scene, the provider has to accept the request, and it has to be within the budget. */
    async function send(script: Script, overrides: Partial<Call> = {}): Promise<Sent> {
      const { messages } = toRequest("anthropic", script);
      const call = { conversation, model: "claude-opus-5-5", system: "You keep the books.", messages, ...overrides };
      await started.get(setup)?.send(call);
      const sent = provider.requests.at(-1) as Recorded;
      expect(provider.refusals).toEqual([]);
      if (setup !== "defaults") expect(sent.tokens).toBeLessThanOrEqual(BUDGET);
      return { ...sent, text: textOf(sent.history) };
    }

    return {
      provider,
      send,
      /** Sends the script as it grows by `stride` entries at a time. */
      async grow(script: Script, stride = 4) {
        const all: Sent[] = [];
        for (let end = 1; end < script.length + stride; end += stride) all.push(await send(script.slice(0, end)));
        return all;
      },
      restart: () => start(setup),
      summarizeWith(answer: Summarize) {
        summarize = answer;
      },
      summarized: () => model.requests.slice(summarizedBefore),
    };
  }

  async function close() {
    await model.close();
    for (const running of started.values()) await running.close();
    await provider.close();
    rmSync(folder, { recursive: true, force: true });
  }
  return { scene, close };
}
