import { copyFileSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gunzipSync } from "node:zlib";
import { expect, it } from "vitest";
import type { Bill, Cost, Recorded } from "../../src/inspector/data.js";
import type { Replay } from "../../src/replay/replay.js";
import { workspace } from "../http/processes.js";
import { codingSession, prose, say, step, system, toRequest, user } from "../support/conversation.js";
import { HOSTILE, inChromium, MARKUP, textOf, visit } from "./browser.js";

const EXAMPLE = readFileSync("examples/coding-session.json", "utf8");

/** Runs a command on a file, and reads the page that it writes. */
async function pageOf(command: string, content: string | object, name = "in.json") {
  const { cwd, run } = workspace();
  writeFileSync(join(cwd, name), typeof content === "string" ? content : JSON.stringify(content));
  const { code, stdout, stderr } = await run(`${command} ${name} --html page.html`);
  expect(code, stderr).toBe(0);
  const file = join(cwd, "page.html");
  const html = readFileSync(file, "utf8");
  const block = [...html.matchAll(/<script type="application\/gzip">(.*?)</g)][1]?.[1] ?? "";
  const recorded: Recorded = JSON.parse(gunzipSync(Buffer.from(block, "base64")).toString());
  return { stdout, file, html, recorded, url: pathToFileURL(file).href };
}

const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);
const totalOf = (bill: Bill) => sum(Object.values(bill).map(({ amount }) => amount));

it("shows the sizes and costs that replay reports", async () => {
  const { stdout, recorded } = await pageOf("replay --json --budget 20k", EXAMPLE);
  const { scores, timeline }: Replay = JSON.parse(stdout);
  const { steps, folds } = recorded.session;
  const cost = recorded.session.cost as Cost;
  const keepfold = scores.find(({ policy }) => policy === "keepfold");
  expect(steps.map(({ kinds }) => sum(Object.values(kinds)))).toEqual(timeline.keepfold);
  expect(steps.map(({ full }) => full)).toEqual(timeline.none);
  expect(folds.length).toBe(keepfold?.folds);
  expect(totalOf(cost.folded)).toBeCloseTo(keepfold?.cost ?? 0, 8);
  expect(totalOf(cost.full)).toBeCloseTo(scores[0].cost, 8);
});

it("ends at the size that inspect prints, in a private file that carries its libraries' licences", async () => {
  const { stdout, recorded, html, file } = await pageOf("inspect --json", EXAMPLE);
  const { total, messages } = JSON.parse(stdout);
  expect(recorded.session.steps.at(-1)?.full).toBe(total.tokens);
  expect(recorded.views.now?.spans).toEqual([{ from: 0, count: messages, fate: "kept", reason: "no fold" }]);
  expect(statSync(file).mode & 0o077).toBe(0);
  for (const name of ["chart.js", "preact", "@kurkle/color"]) {
    expect(html).toMatch(new RegExp(`/\\*! ${name} [^*]+Permission is hereby granted`));
  }
});

it("claims no saving against requests that are over the model's window", async () => {
  const { steps, cost } = (await pageOf("inspect --model gpt-4 --budget 6k", EXAMPLE)).recorded.session;
  const { overflows, folded, full } = cost as Cost;
  const tokensIn = (bill: Bill) => sum(Object.values(bill).map(({ tokens }) => tokens));
  const fitting = steps.filter((each) => each.full <= 8192);
  expect(overflows).toBe(steps.length - fitting.length);
  expect(tokensIn(full) - tokensIn(folded)).toBe(
    sum(fitting.map((each) => each.full - sum(Object.values(each.kinds)))),
  );
});

it("keeps the digits of a long number", async () => {
  const request = toRequest("anthropic", [
    user("Go"),
    step({ calls: [{ name: "get", args: { id: 7 }, result: "ok" }] }),
  ]);
  const { recorded } = await pageOf("inspect", JSON.stringify(request).replace('"id":7', '"id":12345678901234567891'));
  expect(recorded.messages[1]?.text).toContain('{"id":12345678901234567891}');
});

it("writes over nothing but an earlier page", async () => {
  const { cwd, run } = workspace();
  for (const name of ["a.json", "b.json", "a.html"]) copyFileSync("examples/coding-session.json", join(cwd, name));
  for (const args of ["replay --html a.json b.json", "inspect a.html --html a.html", "inspect a.json --html -"]) {
    expect(await run(args)).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringMatching(/--html|already an input/),
    });
  }
  for (const name of ["a.json", "a.html"]) expect(readFileSync(join(cwd, name), "utf8")).toBe(EXAMPLE);
  expect((await run("inspect a.json --html a.html")).code).toBe(0);
});

inChromium(() => {
  it("shows hostile markup as text, wherever it comes from, and asks the network for nothing", async () => {
    const call = { name: HOSTILE, args: { [HOSTILE]: HOSTILE }, result: `${HOSTILE} ${prose(400)}` };
    const round = [
      user(HOSTILE),
      system(HOSTILE),
      step({ text: HOSTILE, thinking: HOSTILE, calls: [call] }),
      say(HOSTILE),
    ];
    const request = toRequest("openai-chat", Array(12).fill(round).flat(), { model: HOSTILE });
    const { url } = await pageOf("replay --budget 4k", request, "<img>.json");
    const { page, requests } = await visit(url);

    await textOf(page.locator("h1")).toBe("<img>.json");
    for (const place of [".heading", "nav", ".messages"]) await textOf(page.locator(place)).toContain(HOSTILE);
    await textOf(page.locator(".note")).toContain("<img src=x");
    await page.getByRole("searchbox", { name: "Search" }).fill("<img (?");
    await textOf(page.locator(".messages")).toBe("No messages.");
    await page.getByRole("searchbox", { name: "Search" }).fill("<iframe");
    await page
      .locator(".row", { has: page.locator("mark") })
      .first()
      .click();
    await textOf(page.locator("dialog pre")).toContain(HOSTILE);
    expect(await page.locator(MARKUP).count()).toBe(0);
    await page.keyboard.press("Escape");
    await page.getByRole("link", { name: "Budgets and policies" }).click();
    await textOf(page.locator("main")).toContain(`No price is known for ${HOSTILE}`);
    expect(await page.locator(MARKUP).count()).toBe(0);
    expect(await page.title()).toBe("keepfold inspector");
    expect(requests).toEqual([url]);
  });

  it("has a policy under which a script can neither write markup nor fetch", async () => {
    const { page, faults } = await visit((await pageOf("inspect", EXAMPLE)).url);
    await expect(page.evaluate("document.body.innerHTML = '<b>'")).rejects.toThrow("TrustedHTML");
    await expect(page.evaluate("fetch('data:,reachable')")).rejects.toThrow("Failed to fetch");
    await expect.poll(() => faults.join()).toMatch(/connect-src 'none'[\s\S]*Refused to connect/);
    faults.length = 0;
  });

  it("works by keyboard alone", async () => {
    const { url, recorded } = await pageOf("inspect --budget 20k", EXAMPLE);
    const { page } = await visit(url);
    const press = async (...keys: string[]) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    const fold = page.getByRole("combobox", { name: "Fold" }).locator(":checked");
    await textOf(fold).toBe("Latest");

    await press("Tab", "Tab", "Tab", "Home", "ArrowRight");
    await textOf(page.locator(".readout")).toContain("Request 2:");
    await press("Enter");
    await textOf(fold).toContain("Fold 1,");
    await press("]");
    await textOf(fold).toContain("Fold 2,");
    const note = recorded.views[recorded.session.folds[1]?.view ?? ""]?.note;
    await textOf(page.locator(".note > div")).toBe(note);

    await press("/");
    await page.keyboard.type("never push");
    await textOf(page.getByRole("status")).toContain("Found in");
    await textOf(page.locator(".chip").last()).toBe("Folded 1");
    await press("Tab", "Tab", "Tab", "Tab", "Enter");
    await textOf(page.locator("dialog pre")).toBe(recorded.messages[0]?.text);
    await press("Escape");
    await expect.poll(() => page.locator(":focus").getAttribute("role")).toBe("listbox");
  });

  it("follows the system's dark mode, chart included, and can be switched", async () => {
    const { page } = await visit((await pageOf("inspect", EXAMPLE)).url, { colorScheme: "dark" });
    const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
    const chart = () => page.evaluate("document.querySelector('canvas').toDataURL()");
    await textOf(page.locator(".preview")).toContain("parcels");
    expect(await background()).toBe("rgb(17, 19, 24)");
    const dark = await chart();
    await page.getByRole("button", { name: "Light theme" }).click();
    await expect.poll(background).toBe("rgb(246, 246, 244)");
    await expect.poll(async () => (await chart()) === dark).toBe(false);
  });

  it("shows a loss as a loss", async () => {
    const script = [...codingSession(1, 12), user("Go on")];
    const { total } = JSON.parse((await pageOf("inspect --json", toRequest("anthropic", script))).stdout);
    // A fold that comes near the end rewrites the cache and has no time to pay.
    const { page } = await visit(
      (await pageOf(`inspect --budget ${total.tokens}`, toRequest("anthropic", script))).url,
    );
    await textOf(page.locator(".tiles")).toMatch(/Estimated loss\$[\d.]+.*more than without folds/);
    await textOf(page.locator("tfoot .loss")).toContain("Estimated loss");
  });

  it("says why a budget that is too small was refused", async () => {
    const { page } = await visit((await pageOf("inspect --budget 500", EXAMPLE)).url);
    await textOf(page.locator(".problem")).toMatch(/The latest request was refused: .* over the budget of 500/);
    await textOf(page.locator(".tiles")).toContain("the request was not sent");
  });

  it("reaches any of 10,000 messages with only a few of them in the document", async () => {
    const calls = (turn: number) =>
      Array.from({ length: 48 }, (_, n) => ({ name: "read", args: {}, result: `Crate ${turn}x${n} is sealed.` }));
    const script = Array.from({ length: 200 }, (_, turn) => [
      user(`Task ${turn}`),
      step({ calls: calls(turn) }),
    ]).flat();
    const { page } = await visit((await pageOf("inspect --budget 32k", toRequest("openai-chat", script))).url);
    await textOf(page.locator(".chip").first()).toBe("All 10,000");
    const list = page.getByRole("listbox");
    await list.press("End");
    await textOf(list.locator("[aria-selected=true]")).toMatch(/#9999.*kept.*Crate 199x47/s);
    await list.press("Home");
    await textOf(list.locator("[aria-selected=true]")).toMatch(/#0.*folded.*Task 0/s);
    expect(await list.getByRole("option").count()).toBeLessThanOrEqual(60);
    await page.getByRole("searchbox").fill("crate 100x47");
    await textOf(list).toMatch(/^#5049tool.*folded.*Crate 100x47 is sealed\.$/s);
  });
});
