import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, expect, it, vi } from "vitest";
import { createProgram } from "../src/cli/program.js";
import { progressBar } from "../src/cli/replay-progress.js";
import type { Replay } from "../src/replay/replay.js";
import { codingSession, say, toRequest, user } from "./support/conversation.js";

const folder = mkdtempSync(join(tmpdir(), "keepfold-replay-"));
afterAll(() => rmSync(folder, { recursive: true }));
afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

function save(name: string, content: unknown): string {
  writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
  return join(folder, name);
}

async function run(...args: string[]) {
  const spies = [process.stdout, process.stderr].map((stream) => vi.spyOn(stream, "write").mockReturnValue(true));
  for (const spy of spies) spy.mockClear();
  await createProgram().parseAsync(["replay", ...args], { from: "user" });
  const [out = "", err = ""] = spies.map(({ mock }) => mock.calls.map(([text]) => text).join(""));
  return { out, err, prose: out.replace(/\s+/g, " ") };
}

const long = save("long.json", toRequest("anthropic", codingSession(1, 150)));
const short = save("short.json", toRequest("anthropic", [user("Hello"), say("Hello")]));
const unanswered = save("unanswered.json", toRequest("anthropic", [user("Hello")]));

it("charts, compares and advises within 80 columns", async () => {
  const { out, prose } = await run(long, short);
  expect(out.split("\n").filter((line) => line.length > 80)).toEqual([]);
  expect(prose).toMatch(/Context size in long.json.*Input cost.*masking.*cannot show.*[Cc]hoose --budget \d+k/);
});

it("says when sessions are too short, and when there is no price", async () => {
  const { prose } = await run(short, "--model", "homemade");
  expect(prose).toContain("Too short for compaction to pay");
  expect(prose).toContain("No price is known for homemade");
  expect(prose).not.toContain("$");
  expect((await run(short, "--model", "homemade", "--input-price", "2")).prose).toContain("read $0.20, write $2.50");
});

it("takes budgets repeated, listed or from the environment", async () => {
  const budgets = async (...args: string[]) => {
    const { scores }: Replay = JSON.parse((await run(short, "--json", ...args)).out);
    return [...new Set(scores.flatMap(({ budget }) => budget ?? []))];
  };
  vi.stubEnv("KEEPFOLD_BUDGET", "1k,2k");
  expect(await budgets()).toEqual([1000, 2000]);
  expect(await budgets("-b", "64k,8000", "-b", "32,000", "-b", "8k")).toEqual([8000, 32_000, 64_000]);
  await expect(budgets("-b", "8k,0")).rejects.toThrow("above 0");
});

it("names the file that is wrong", async () => {
  await expect(run(long, save("broken.json", { messages: [7] }))).rejects.toThrow(/broken\.json: messages\[0\]/);
  await expect(run(long, join(folder, "absent.json"))).rejects.toThrow(/absent\.json: no such file/);
  await expect(run(unanswered)).rejects.toThrow(/unanswered\.json: no model response/);
  expect((await run(short, unanswered)).err).toMatch(/warning: .*unanswered\.json: skipped/);
});

it.each([true, false])("draws progress only on a terminal: %s", (isTTY) => {
  const write = vi.fn();
  const progress = progressBar({ isTTY, write });
  progress.show("replaying", 1, 2);
  progress.clear();
  expect(write).toHaveBeenCalledTimes(isTTY ? 2 : 0);
});
