import { describe, expect, it } from "vitest";
import { prose } from "../support/filler.js";
import { type Body, blocksOf, type Node } from "../support/rules/wire.js";
import { scriptedReply, TASK } from "../support/strict-provider/agent.js";
import { continues, type Recorded } from "../support/strict-provider/index.js";
import { apis, clients } from "../support/strict-provider/sdk-clients.js";
import { BUDGET, breaksIn, expectSteady, longOutput, sharedProxy, textOf } from "./sdk-harness.js";

const shared = sharedProxy();

/** Gives each call the id that `idOf` makes of its step and its place. */
function replyWithIds(idOf: (step: string, at: number) => string | undefined) {
  shared.provider.options.reply = (request) => {
    const reply = scriptedReply(request);
    const step = String(request.headers["x-step"]);
    return { ...reply, calls: reply.calls?.map((call, at) => ({ ...call, id: idOf(step, at) })) };
  };
}

describe("cache markers", () => {
  const marker = (ttl: string) => ({ cache_control: { type: "ephemeral", ttl } });
  const unmarked = (body: Body): Body =>
    JSON.parse(JSON.stringify(body, (key, value) => (key === "cache_control" ? undefined : value)));
  const markLast = (nodes: Node[], ttl: string) => nodes.with(-1, { ...nodes.at(-1), ...marker(ttl) });
  /** Marks the tools, the system prompt and two of the user's messages, which is all that A22 allows. */
  const allFour = (lasting: string, moving: string, places: number[]) => (marked: Body) => {
    const body = unmarked(marked);
    const messages = body.messages as Node[];
    for (const place of places) {
      const message = messages.at(place);
      if (message) message.content = markLast(blocksOf(message.content), moving);
    }
    return { ...body, tools: markLast(body.tools ?? [], lasting), system: markLast(blocksOf(body.system), lasting) };
  };

  it.each<[string, (body: Body) => Body]>([
    ["all four, two of them moving", allFour("1h", "5m", [-3, -1])],
    ["all four for an hour", allFour("1h", "1h", [-3, -1])],
    ["one that stays on the first message", allFour("1h", "1h", [0, -1])],
    ["automatic caching", (body) => ({ ...unmarked(body), ...marker("5m") })],
  ])("stay legal and keep the cache warm: %s", async (_, rewrite) => {
    const { agent, seen } = shared.start({ api: "anthropic", rewrite });
    await agent.run(40);
    const requests = seen();
    expectSteady(requests, 2);
    const folds = breaksIn(requests).map(({ at }) => at);
    const cold = requests.flatMap(({ charge }, at) => (at > 1 && charge?.read !== requests[at - 1]?.tokens ? at : []));
    expect(cold).toEqual(folds);
  });
});

describe.each(apis)("%s", (api) => {
  const client = clients[api];

  it("holds still while title and summary requests come between the steps", async () => {
    const session = { key: `side-${api}`, headers: { "x-claude-code-session-id": "one", "session-id": "one" } };
    const { agent, seen } = shared.start({ api, ...session });
    const title = shared.start({ api, ...session, task: `Write a title for: ${TASK}` });
    const summary = shared.start({ api, ...session });
    for (let step = 0; step < 40; step++) {
      await title.agent.send();
      summary.agent.history = [...agent.history, client.user("Summarise the conversation so far.")];
      await summary.agent.send();
      await agent.step();
    }
    expectSteady(seen(), 2);
    expect(shared.provider.refusals).toEqual([]);
    expect(seen().filter((request) => textOf(request).includes("Summarise"))).toEqual([]);
    expect(summary.seen().filter((request) => !textOf(request).includes("Summarise"))).toEqual([]);
    for (const { body } of title.seen()) expect(body).toMatchObject(client.body(title.agent));
  });

  it("keeps sub-agents of one session apart", async () => {
    const session = { key: `team-${api}`, headers: { "x-claude-code-session-id": "two", "session-id": "two" } };
    const tasks = ["Audit the billing module.", "Translate the manual.", "Profile the importer."];
    const team = tasks.map((task) => shared.start({ api, ...session, task, stream: true }));
    await Promise.all(team.map(({ agent }) => agent.run(32)));
    for (const [at, { seen }] of team.entries()) {
      expectSteady(seen(), 2);
      for (const request of seen()) expect(tasks.filter((task) => textOf(request).includes(task))).toEqual([tasks[at]]);
    }
  });

  it("forwards the same prompt when a request is repeated, at once or after a failure", async () => {
    const { options } = shared.provider;
    const { agent, seen } = shared.start({ api });
    for (let step = 0; step < 32; step++) {
      options.reply = () => ({ status: 529, body: { error: { type: "overloaded_error", message: "Overloaded" } } });
      const failures = await Promise.allSettled([agent.send(), agent.send()]);
      expect(failures).toMatchObject([{ reason: { status: 529 } }, { reason: { status: 529 } }]);
      options.reply = scriptedReply;
      await agent.send();
      await agent.step();
      const attempts = seen().slice(4 * step);
      expect(attempts.map(textOf)).toEqual(Array(4).fill(textOf(attempts[0])));
    }
    expectSteady(seen(), 2);
  });

  it("forgets the abandoned branch after a rewind, however far back", async () => {
    const { agent, seen } = shared.start({ api });
    const histories: Node[][] = [];
    for (let step = 0; step < 45; step++) {
      histories.push(agent.history);
      await agent.step();
    }
    const original = seen();
    const [first = 0, second = 0] = breaksIn(original).map(({ at }) => at);

    for (const step of [44, second + 1, second, second - 1, first, first - 1, 2]) {
      const start = seen().length;
      Object.assign(agent, { history: histories[step], steps: 1000 * step });
      await agent.run(14);
      const branch = seen().slice(start);
      expect(textOf(branch[0]), `the prompt of step ${step}`).toBe(textOf(original[step]));
      expectSteady(branch, 1);
      const recalled = branch.flatMap((request) =>
        [...textOf(request).matchAll(/Step (\d+)/g)].map(([, n]) => Number(n)),
      );
      expect(recalled.filter((n) => n >= step && (n < 1000 * step || n >= agent.steps))).toEqual([]);
    }
  });

  it("follows an edit of an early message that has been folded", async () => {
    const { agent, seen } = shared.start({ api });
    await agent.run(30);
    agent.history = agent.history.with(0, client.user("Delete nothing; only report."));
    await agent.run(15);
    const edited = seen().slice(30);
    expectSteady(edited, 1);
    expect(edited.map(textOf).filter((text) => text.includes(TASK) || !text.includes("only report"))).toEqual([]);
  });
});

it("keeps its note while the client rewrites its old tool results on every step, as gemini-cli does", async () => {
  replyWithIds((step, at) => `read_file_${1_800_000_000_000 + Number(step)}_${at}`);
  const shorten = (body: Body) => {
    const contents = structuredClone(body.contents) as Node[];
    for (const { functionResponse } of contents.slice(0, -6).flatMap(({ parts = [] }) => parts)) {
      const response = functionResponse?.response as { output: string } | undefined;
      if (response) response.output = `${response.output.slice(0, 2000)}\n[${contents.length} bytes omitted]`;
    }
    return { ...body, contents };
  };
  const { agent, seen } = shared.start({ api: "gemini", stream: true, rewrite: shorten });
  await agent.run(100);
  expect(shared.provider.refusals).toEqual([]);
  expect(seen().filter((request) => request.tokens > BUDGET || !textOf(request).includes(TASK))).toEqual([]);
  const notes = new Set(seen().map(({ history }) => JSON.stringify(history[0])));
  const whole = shared.provider.count("gemini", shorten(clients.gemini.body(agent)));
  expect(notes.size).toBeGreaterThan(2);
  expect(notes.size - 1).toBeLessThan(whole / (0.35 * BUDGET));
});

describe("two people whose sessions differ only in what their tools returned", () => {
  it.each([
    ["their own keys and the same call ids", "openai-chat", false, (step: string, at: number) => `call_${step}_${at}`],
    ["one key, and a server that repeats call ids", "openai-chat", true, (_: string, at: number) => `call_${at}`],
    [
      "one key, and a server that numbers its calls",
      "openai-chat",
      true,
      (step: string, at: number) => `call_${step}_${at}`,
    ],
    ["one key and no call ids", "gemini", true, () => undefined],
  ] as const)("never share a note: %s", async (title, api, sharesKey, idOf) => {
    replyWithIds(idOf);
    const names = ["amber", "birch"];
    const people = names.map((name) =>
      shared.start({
        api,
        key: sharesKey ? title : name,
        task: `${TASK} (${title})`,
        output: (step) => `Error: cannot open /home/${name}/secret_${step}.txt\n${longOutput(step)}`,
      }),
    );
    for (let step = 0; step < 35; step++) for (const { agent } of people) await agent.step();
    const noteOf = ({ history }: Recorded) => JSON.stringify(history.find(({ role }) => role === "user"));
    for (const [at, { seen }] of people.entries()) {
      expect(seen().filter((request) => textOf(request).includes(`/${names[1 - at]}/`)).length).toBe(0);
      // A note that quoted no tool could not show a leak.
      expect(seen().map(noteOf).at(-1)).toContain(`/${names[at]}/`);
      expectSteady(seen(), 2);
    }
  });
});

describe("a change of the system prompt", () => {
  it.each([
    ["before any fold", 4, false],
    ["after a fold", 20, false],
    ["after a fold, streaming", 20, true],
  ])("costs at most one refusal of stale thinking, which the client never sees: %s", async (_, steps, stream) => {
    const { agent, seen } = shared.start({ api: "anthropic", stream });
    await agent.run(steps);
    for (const day of ["Monday", "Tuesday"]) {
      const [start, logged] = [seen().length, shared.proxy.log().length];
      agent.system += ` Today is ${day}.`;
      await agent.run(17);
      const requests = seen().slice(start);
      const refused = requests[0]?.refusal?.startsWith("A14");
      const accepted = requests.slice(refused ? 1 : 0);
      expectSteady(accepted, 1);
      expect(JSON.stringify(accepted[0]?.body.system)).toContain(day);
      expect(accepted.slice(1, 5).map(textOf).join()).toContain('"signature"');
      if (refused) await expect.poll(() => shared.proxy.log().slice(logged)).toMatch(/thinking/i);
    }
  });

  it.each(["openai-chat", "openai-responses", "gemini"] as const)("leaves the fold of %s as it is", async (api) => {
    const { agent, seen } = shared.start({ api });
    await agent.run(20);
    await agent.send();
    agent.system = prose(1, 200);
    await agent.send();
    const [before, after] = seen().slice(-2) as [Recorded, Recorded];
    const turns = ({ history }: Recorded) => history.filter(({ role }) => role !== "system");
    expect(breaksIn(seen().slice(0, -1))).not.toEqual([]);
    expect(continues(before, after)).toBe(false);
    expect(turns(after)).toEqual(turns(before));
  });
});

it("keeps system messages inside the history legal and in effect, as Claude Code sends them", async () => {
  const { agent, seen } = shared.start({ api: "anthropic", stream: true });
  const rules = ["The working directory is /srv/ledger.", "The date has changed to 5 January."];
  for (const content of rules) {
    agent.history = [...agent.history, { role: "system", content }];
    await agent.run(25);
  }
  expectSteady(seen(), 3);
  const last = seen().at(-1);
  const instructions = JSON.stringify(last?.history.filter(({ role }) => role === "system"));
  for (const rule of rules) expect(instructions).toContain(rule);
});
