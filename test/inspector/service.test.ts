import { expect, it, onTestFinished } from "vitest";
import { createKey } from "../../src/http/keys.js";
import type { Overview, Preview, Session, View } from "../../src/inspector/data.js";
import { serviceInspector } from "../../src/inspector/service-inspector.js";
import { createService } from "../../src/service/index.js";
import { workspace } from "../http/processes.js";
import { converse, expectRefusal, folded, listening, PATIENT, SCOPE, TOKEN, turn } from "../http/support.js";
import { freshDatabase, onEachDatabase } from "../support/databases.js";
import { HOSTILE, inChromium, MARKUP, textOf, visit } from "./browser.js";

/** A service whose compactor fails until it is mended. */
async function inspected(db: string, rateLimit = 0) {
  const compactor = { isBroken: false };
  const service = await createService({
    ...{ db, retryMs: 600_000, minTurns: 5, compactor: "test" },
    compactors: {
      async *test() {
        yield compactor.isBroken ? { type: "error", message: HOSTILE } : { type: "memory.folded", fold_text: HOSTILE };
      },
    },
  });
  onTestFinished(() => service.close());
  await service.startWorker();
  const app = serviceInspector(service, { token: TOKEN, rateLimit });
  const ask = (path: string, token = TOKEN) =>
    app.request(`/inspector/data/${path}`, {
      method: path.startsWith("retry") ? "POST" : "GET",
      headers: { authorization: `Bearer ${token}` },
    });
  const read = async <Value>(path: string, token?: string) => (await (await ask(path, token)).json()) as Value;
  return { service, app, ask, read, compactor, api: service.tenant() };
}

const AT = "session=s&view=now";
const OF_A_SESSION = ["session", "view", "previews", "original", "search", "retry"].map(
  (call) => `${call}?${AT}&indexes=0&index=0&offset=0&q=zeppelin`,
);

onEachDatabase((fresh) => {
  it("shows a session's memory, fates, originals and sizes", async () => {
    const { api, read } = await inspected(await fresh());
    await converse(api, "s", 5);
    await folded(api, "s");
    await api.append("s", turn("A dirigible 🎈 arrives."));

    expect(await read<View>(`view?${AT}`)).toMatchObject({
      note: HOSTILE,
      spans: [
        { from: 0, count: 8, fate: "folded" },
        { from: 8, count: 4, fate: "kept" },
      ],
    });
    const text = "A dirigible 🎈 arrives.";
    expect(await read<Preview[]>(`previews?${AT}&indexes=10,99`)).toEqual([{ index: 10, role: "user", text }]);
    expect(await read<Preview[]>(`search?${AT}&q=dirigible`)).toEqual([{ index: 10, role: "user", text }]);
    expect(await read(`original?${AT}&index=10&offset=0`)).toEqual({ text, next: null });
    const { steps, folds } = await read<Session>("session?session=s");
    const { user = 0, assistant = 0, note } = steps[5]?.kinds ?? {};
    expect(folds).toEqual([{ step: 5 }]);
    expect(note).toBe((await api.memory("s")).tokens);
    expect(Math.abs(user + assistant - ((steps[5]?.full ?? 0) - (steps[3]?.full ?? 0)))).toBeLessThanOrEqual(1);

    await api.clear("s");
    expect((await read<View>(`view?${AT}`)).spans).toMatchObject([{ count: 12, fate: "cleared" }]);
  });

  it("lists failing sessions first, and filters by text with no wildcard", async () => {
    const { api, read, compactor } = await inspected(await fresh());
    compactor.isBroken = true;
    await converse(api, "s", 5);
    await api.openSession("100% New", { ...SCOPE, user: "other" });
    const listed = async (q: string) =>
      (await read<Overview>(`overview?q=${q}`)).sessions.map(({ id, isFailing, messages }) => [
        id,
        isFailing,
        messages,
      ]);
    const other = ["100% New", false, 0];
    await expect.poll(() => listed(""), PATIENT).toEqual([["s", true, 10], other]);
    expect([await listed("%25"), await listed("new"), await listed("_")]).toEqual([[other], [other], []]);
    expect((await read<Session>("session?session=100%25+New")).steps).toEqual([]);
  });

  it("gives nothing without a token, and nothing of another tenant's", async () => {
    const { service, api, ask, read } = await inspected(await fresh());
    await converse(api, "s", 1);
    const { token } = await createKey(service.database.db, "other");
    for (const path of ["overview?", ...OF_A_SESSION]) {
      await expectRefusal(ask(`${path}&token=${TOKEN}`, "wrong"), 401, "UNAUTHORIZED");
    }
    for (const path of OF_A_SESSION) await expectRefusal(ask(path, token), 404, "NOT_FOUND");
    expect((await read<Overview>("overview", token)).sessions).toEqual([]);
  });
});

it("refuses a bad question, a retry of nothing, and too many requests", async () => {
  const { api, ask } = await inspected(await freshDatabase("sqlite"), 4);
  await converse(api, "s", 2);
  for (const path of ["session", "session?session=%00", `original?${AT}&index=-1&offset=0`]) {
    await expectRefusal(ask(path), 400, "INVALID_INPUT");
  }
  await expectRefusal(ask("retry?session=s"), 409, "CONFLICT");
  await expectRefusal(ask("overview"), 429, "RATE_LIMITED");
});

inChromium(() => {
  it("lets a user into `keepfold serve` by pasting the token, which goes into no address or cookie", async () => {
    const { url, api, token = "", output } = await workspace().start("serve");
    expect(output.stdout).toContain(`${url}/inspector`);
    await converse(api, "first", 2);
    const { page, requests } = await visit(`${url}/inspector`);
    await page.getByLabel("Token").fill("wrong");
    await page.keyboard.press("Enter");
    await textOf(page.getByRole("alert")).toBe("That token was not accepted.");
    await page.getByLabel("Token").fill(` ${token} `);
    await page.keyboard.press("Enter");
    await textOf(page.locator(".messages")).toContain("hangar 2");

    await api.append("first", turn("News from the hangar."));
    await textOf(page.locator(".messages")).toContain("News from the hangar.");
    expect([page.url(), ...requests, output.stderr].join()).not.toContain(token);
    expect(await page.context().cookies()).toEqual([]);
    await page.getByRole("button", { name: "Sign out" }).click();
    await page.reload();
    await page.getByLabel("Token").waitFor();
  });

  it("opens by a link, shows a failed run and hostile names as text, and retries", async () => {
    const { app, api, compactor } = await inspected(await freshDatabase("sqlite"));
    compactor.isBroken = true;
    await api.openSession(HOSTILE, { agent: HOSTILE, subject: HOSTILE, user: HOSTILE });
    for (let n = 0; n < 5; n++) await api.append(HOSTILE, turn(HOSTILE));
    await expect.poll(async () => (await api.runs(HOSTILE)).runs[0]?.status, PATIENT).toBe("failed");
    const url = `${await listening(app)}/inspector`;
    const { page } = await visit(`${url}#token=${TOKEN}`);
    await textOf(page.locator(".runs")).toMatch(/failed.*<img src=x/);
    expect(page.url()).toBe(url);
    await page.getByRole("link", { name: "failing" }).click();
    await page.reload();
    await textOf(page.locator("h1")).toBe(HOSTILE);
    expect(await page.locator(MARKUP).count()).toBe(0);

    compactor.isBroken = false;
    await page.getByRole("button", { name: "Retry" }).press("Enter");
    await textOf(page.locator(".runs .tag")).toBe("succeeded");
    await textOf(page.locator(".note")).toBe(HOSTILE);
    expect(await page.locator(MARKUP).count()).toBe(0);
  });
});
