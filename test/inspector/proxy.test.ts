import { expect, it, onTestFinished } from "vitest";
import type { Bill, Cost, Original, Overview, Preview, Session, View } from "../../src/inspector/data.js";
import type { ProxyOptions } from "../../src/proxy/start-proxy.js";
import { openDatabase } from "../../src/store/database.js";
import { workspace } from "../http/processes.js";
import { PATIENT, TOKEN } from "../http/support.js";
import { proxyFor } from "../proxy/rig.js";
import { freshDatabase, onEachDatabase } from "../support/databases.js";
import { prose } from "../support/filler.js";
import { type AgentOptions, createAgent, scriptedReply, TASK } from "../support/strict-provider/agent.js";
import { startStrictProvider } from "../support/strict-provider/index.js";
import { HOSTILE, inChromium, MARKUP, textOf, visit } from "./browser.js";

const STEPS = 40;
const CLAUDE = { api: "anthropic", model: "claude-sonnet-4-5" } as const;
const output = (step: number) => `Crate${step} is sealed. ${prose(step, 300)}`;
const inputOf = ({ output: _, ...bill }: Bill) => Object.values(bill).reduce((sum, { amount }) => sum + amount, 0);

async function mockProvider() {
  const provider = await startStrictProvider({ reply: scriptedReply });
  onTestFinished(provider.close);
  return provider;
}

/** An agent's session through the proxy, as the inspector then has it. */
async function inspected(settings: Omit<AgentOptions, "url">, options: Partial<ProxyOptions> = {}) {
  const provider = await mockProvider();
  const proxy = await proxyFor(provider.url, { token: TOKEN, options: { budget: 9000 }, ...options });
  const agent = createAgent({ output, ...settings, url: proxy.url });
  await agent.run(STEPS);
  const ask = (path: string, token = TOKEN) =>
    proxy.call(`/_keepfold/data/${path}`, undefined, { authorization: `Bearer ${token}` });
  const read = async <Value>(path: string): Promise<Value> => (await ask(path)).json();
  const id = async () => (await read<Overview>("overview")).sessions[0]?.id;
  const session = async () => read<Session>(`session?session=${await id()}`);
  await expect.poll(async () => (await session()).steps?.length, PATIENT).toBe(STEPS);
  return { provider, agent, ask, read, session: await session(), at: `session=${await id()}&view=` };
}

onEachDatabase((fresh) => {
  it("shows each request, each fold's note and fates, and the originals", async () => {
    const { provider, read, ask, session, at } = await inspected({ api: "openai-chat" }, { db: await fresh() });
    expect(session.title).toBe(TASK);
    expect((await read<Overview>("overview?q=vendor/FROZEN")).sessions).toMatchObject([{ title: TASK }]);
    expect((await read<Overview>("overview?q=absent")).sessions).toEqual([]);
    expect(session.steps.map(({ reported }) => reported)).toEqual(provider.requests.map(({ tokens }) => tokens));
    expect(session.folds.length).toBeGreaterThan(1);

    for (const { step, view } of [...session.folds, { step: STEPS - 1, view: "now" }]) {
      const { note, spans } = await read<View>(`view?${at}${view}`);
      const [, opening, ...rest] = provider.requests[step]?.history ?? [];
      expect(opening?.content).toBe(note);
      expect(spans.reduce((sum, { fate, count }) => sum + (fate === "folded" ? 0 : count), 0)).toBe(rest.length);
    }
    expect(await read<Preview[]>(`previews?${at}now&indexes=0,999`)).toEqual([{ index: 0, role: "user", text: TASK }]);
    const [hit] = await read<Preview[]>(`search?${at}now&q=crate3`);
    expect((await read<Original>(`original?${at}now&index=${hit?.index}&offset=0`)).text).toContain(output(3));
    for (const call of ["overview", "session", "view", "previews", "original", "search"]) {
      expect((await ask(`${call}?${at}now&indexes=0&index=0&offset=0&q=a`, "wrong")).status).toBe(401);
    }
  });
});

it.each([
  { ...CLAUDE, price: 3 },
  { api: "openai-responses", model: "gpt-5", price: 1.25 },
] as const)("gives the bill for $model, and comes close to that of the same session sent direct", async (each) => {
  const { provider, session } = await inspected(each);
  const direct = await mockProvider();
  await createAgent({ ...each, output, url: direct.url }).run(STEPS);
  const { usage, folded, full } = session.cost as Cost;
  expect(usage).toBe("reported");
  expect(inputOf(folded)).toBeCloseTo((provider.bill() * each.price) / 1e6, 6);
  expect(inputOf(full) / ((direct.bill() * each.price) / 1e6)).toBeCloseTo(1, 1);
});

it("reads the fates from the fold itself where the session has no report of it", async () => {
  const db = await freshDatabase("sqlite");
  const { read, at } = await inspected({ api: "gemini" }, { db });
  const folded = async () => (await read<View>(`view?${at}now`)).spans.filter(({ fate }) => fate === "folded");
  const reported = await folded();
  const database = await openDatabase(db);
  await database.db
    .updateTable("exchanges")
    .set({ report: null })
    .execute()
    .finally(() => database.close());
  expect(reported).not.toEqual([]);
  expect(await folded()).toEqual(reported);
});

it("says so where originals are off, and shows a request that failed", async () => {
  const { provider, agent, read, ask, session, at } = await inspected(CLAUDE, { originals: false });
  expect(session.title).toMatch(/^Session /);
  expect((await read<View>(`view?${at}now`)).absence).toContain("No originals are stored");
  expect([await read(`previews?${at}now&indexes=0`), await read(`search?${at}now&q=crate3`)]).toEqual([[], []]);
  expect((await ask(`original?${at}now&index=0&offset=0`)).status).toBe(404);

  provider.options.reply = () => ({ status: 403, body: {} });
  await expect(agent.step()).rejects.toThrow("403");
  await expect.poll(() => read<Overview>("overview"), PATIENT).toMatchObject({ sessions: [{ isFailing: true }] });
  const after = await read<Session>(`session?${at}now`);
  expect([after.steps.at(-1)?.failure, after.cost]).toEqual(["answered with 403", session.cost]);
});

inChromium(() => {
  it("opens by the link that `keepfold proxy` prints, follows a session as it runs, and shows its text as text", async () => {
    const provider = await mockProvider();
    const proxy = await workspace().start(`proxy --upstream ${provider.url} --budget 9k --db proxy.db`);
    const { page } = await visit(/http\S+#token=\S+/.exec(proxy.output.stdout)?.[0] ?? "");
    await textOf(page.locator("h1")).toBe("No sessions yet");
    const agent = createAgent({
      ...CLAUDE,
      url: proxy.url,
      task: HOSTILE,
      model: HOSTILE,
      output: (at) => HOSTILE + output(at),
    });
    await agent.step();
    await textOf(page.locator(".messages")).toContain("Text not stored");
    await agent.run(STEPS);
    await textOf(page.locator(".tiles")).toContain(`in ${STEPS + 1} requests`);

    await textOf(page.locator(".heading")).toContain(HOSTILE);
    await textOf(page.locator(".note")).toContain("<img src=x");
    await page.getByRole("searchbox", { name: "Search" }).fill("crate3");
    await page.locator(".row", { has: page.locator("mark") }).click();
    await textOf(page.locator("dialog pre")).toContain(HOSTILE + output(3));
    expect(await page.locator(MARKUP).count()).toBe(0);
  });
});
