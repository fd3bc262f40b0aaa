import { describe, expect, it, onTestFinished } from "vitest";
import type { AdapterOptions } from "../../src/adapters/adapter.js";
import type { Report } from "../../src/index.js";
import { RECALL_TOOL } from "../../src/recall/index.js";
import { textOf } from "../support/checks.js";
import { open } from "../support/recall.js";
import { tokensIn } from "../support/recount.js";
import { startStrictProvider } from "../support/strict-provider/index.js";
import { lookup, type Move, moveAfter, QUESTION, STEPS, SYSTEM, turnsOf } from "./scenario.js";

export interface Chat {
  /** Runs the framework's loop on one more message of the user's, and gives the final text. */
  say(text: string): Promise<string>;
  /** The history as the framework keeps it. */
  stored(): Promise<unknown>;
}

/** What a mock model was sent, and the answer that it is to give. */
export type Respond = (sent: { messages: unknown[]; tools: unknown }) => Promise<Move & { inputTokens: number }>;

/** Sets up one adapter and one agent, and gives the way to start a conversation with them. */
export type Start<Model> = (model: Model, options: AdapterOptions, stream: boolean) => (name?: string) => Chat;

const BUDGET = 8000;
const MODES = [
  ["whole responses", false],
  ["streams", true],
] as const;

async function work(chat: Chat, who: string) {
  for (const turn of turnsOf(who)) expect(await chat.say(turn)).toMatch(/^Done with/);
}

/** How often a history does not go on from the one before. Item ids do not count: the Agents SDK's sessions drop them. */
function rewritesIn(histories: unknown[][]): number {
  const texts = histories.map((history) =>
    textOf(JSON.parse(JSON.stringify(history), (key, value) => (key === "id" ? undefined : value))),
  );
  return texts.filter((text, at) => !text.startsWith(texts[at - 1] ?? "")).length;
}

function watchFolds() {
  const reports: Report[] = [];
  return { reports, hooks: { afterFold: ({ report }: { report: Report }) => reports.push(report) } };
}

/** What every adapter does in its framework's loop, with the framework's mock model. */
export function conformsWithMock<Model>(mock: (respond: Respond) => Model, start: Start<Model>) {
  function setUp(options: AdapterOptions, stream: boolean) {
    const sent: { messages: unknown[]; tools: unknown }[] = [];
    const model = mock(async (request) => {
      sent.push(request);
      // Lets other conversations run in between.
      await new Promise((resolve) => setImmediate(resolve));
      const inputTokens = tokensIn(textOf(request.messages)) + (request.tools ? 0 : tokensIn(lookup.description));
      return { ...moveAfter(request.messages.at(-1)), inputTokens: inputTokens + tokensIn(textOf(request.tools)) };
    });
    return { sent, newChat: start(model, { budget: BUDGET, model: "claude-sonnet-4-5", ...options }, stream) };
  }

  describe.each(MODES)("with %s", (_, stream) => {
    it("folds several times, holds the prefix still in between, and leaves the stored history whole", async () => {
      const { reports, hooks } = watchFolds();
      const { sent, newChat } = setUp({ hooks, pins: ["Never push to main."] }, stream);
      const chat = newChat();
      await work(chat, "ann");

      expect(reports.length).toBeGreaterThanOrEqual(2);
      const texts = sent.map(({ messages }) => textOf(messages));
      expect(rewritesIn(sent.map(({ messages }) => messages))).toBe(reports.length);
      expect(Math.max(...texts.map(tokensIn)) + tokensIn(lookup.description)).toBeLessThan(BUDGET);
      for (const kept of [SYSTEM, "Never push to main.", "ann reached 0"]) expect(texts.at(-1)).toContain(kept);
      expect(textOf(sent.map(({ tools }) => tools))).not.toContain(RECALL_TOOL);

      const stored = textOf(await chat.stored());
      expect(stored).not.toContain("keepfold");
      for (const turn of turnsOf("ann")) expect(stored).toContain(turn);
      for (let step = 0; step < STEPS; step++) expect(stored).toContain(await lookup.run({ who: "ann", step }));
    });

    it("counts the system prompt and the tools, and calibrates on usage", async () => {
      const { reports, hooks } = watchFolds();
      await work(setUp({ hooks }, stream).newChat(), "ann");
      const { parts, after } = reports.at(-1) as Report;
      expect(parts.system).toBeGreaterThan(tokensIn(SYSTEM) * 0.9);
      expect(parts.tools).toBeGreaterThan(tokensIn(lookup.description) * 0.9);
      expect(after.precision).toBe("calibrated");
    });

    it("recalls for each of several conversations at once from its own originals alone", async () => {
      const { sent, newChat } = setUp({ store: await open(":memory:") }, stream);
      const people = ["ann", "bob", "eve"];
      const chats = people.map(() => newChat());
      await Promise.all(chats.map((chat, at) => work(chat, people[at] as string)));
      const answers = await Promise.all([...chats, newChat()].map((chat) => chat.say(QUESTION)));
      const found = answers.map((answer) => [...new Set(answer.match(/\w+(?=sesame)/g))]);
      expect(found).toEqual([["ann"], ["bob"], ["eve"], []]);
      expect(answers[3]).toContain("No stored message");
      expect(textOf(sent.findLast(({ messages }) => messages.length > 4)?.messages)).toMatch(/#\d+[a-z]{4}\]/);
      expect(JSON.stringify(sent)).not.toMatch(/"ticket\\?"/);
    });
  });

  it("leaves the user's newest message whole in the stored history when it has to cut it", async () => {
    const { sent, newChat } = setUp({}, false);
    const chat = newChat();
    const long = `${"word ".repeat(12_000)}ann reached 11`;
    await chat.say(long);
    expect(textOf(sent[0]?.messages)).toContain("cut by keepfold");
    expect(textOf(await chat.stored())).toContain(long);
  });

  it("files originals under the conversation's name", async () => {
    const store = await open(":memory:");
    await work(setUp({ store }, false).newChat("chat-1"), "ann");
    expect(await store.search({ conversation: "chat-1" }, "annsesame")).toHaveLength(1);
  });

  it("fails with the refusal where nothing can fit, and calls no model", async () => {
    const { sent, newChat } = setUp({ budget: 500 }, false);
    await expect(newChat().say("ann reached 0")).rejects.toThrow(/over the budget of 500/);
    expect(sent).toEqual([]);
  });
}

/** The same work through a real provider package, against a server that refuses what the real one would. */
export function conformsWithProvider<Model>(name: string, connect: (url: string) => Model, start: Start<Model>) {
  it.each(MODES)(`sends ${name} only what it accepts, with %s`, async (_, stream) => {
    const provider = await startStrictProvider({
      window: BUDGET,
      reply: ({ history }) => ({ ...moveAfter(history.at(-1)), reasoning: "Let me think." }),
    });
    onTestFinished(() => provider.close());
    const { reports, hooks } = watchFolds();
    const chat = start(connect(provider.url), { budget: BUDGET, hooks, store: await open(":memory:") }, stream)();
    await work(chat, "ann");
    expect(await chat.say(QUESTION)).toContain("annsesame");

    const { requests, refusals } = provider;
    expect(refusals).toEqual([]);
    expect(reports.length).toBeGreaterThanOrEqual(2);
    expect(rewritesIn(requests.map(({ history }) => history))).toBe(reports.length);
    // A fold that was lost between two runs of the loop would be made again, on a request that had room.
    const folded = requests.filter((request, at) => request.tokens < (requests[at - 1]?.tokens ?? 0) * 0.9);
    expect(folded).toHaveLength(reports.length);
    for (const request of folded) expect(requests[requests.indexOf(request) - 1]?.tokens).toBeGreaterThan(BUDGET * 0.7);
    expect(reports.flatMap(({ repairs }) => repairs)).toEqual([]);
    expect(reports[0]?.model).toBe(requests[0]?.model);
  });
}
