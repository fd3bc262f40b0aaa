import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { afterAll, beforeAll, beforeEach, expect } from "vitest";
import { prose } from "../support/filler.js";
import { type AgentOptions, createAgent, scriptedReply, TASK } from "../support/strict-provider/agent.js";
import {
  continues,
  type Recorded,
  type StrictProvider,
  startStrictProvider,
} from "../support/strict-provider/index.js";

export const WINDOW = 16_000;
export const BUDGET = 14_000;

/** About 800 tokens, which makes a fold due every ten steps or so. */
export const longOutput = (step: number) => prose(step + 10_000, 700);

/** The built command in a process of its own. */
export async function spawnProxy(upstream: string, db: string) {
  const flags = ["--upstream", upstream, "--port", "0", "--db", db, "--budget", String(BUDGET)];
  const child = spawn(process.execPath, ["dist/cli/main.js", "proxy", ...flags]);
  const exited = once(child, "exit");
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (log += chunk));
  const url = await new Promise<string>((resolve, reject) => {
    createInterface(child.stdout).on("line", (line) => {
      const url = /listening on (\S+)/.exec(line)?.[1];
      if (url) resolve(url);
    });
    exited.then(() => reject(new Error(`The proxy did not start: ${log}`)));
  });
  async function kill() {
    child.kill("SIGKILL");
    await exited;
  }
  return { url, log: () => log, kill };
}

let agents = 0;

/** An agent with a key and a task of its own, and the requests of that agent alone as they reached the provider. */
export function watchedAgent(provider: StrictProvider, options: AgentOptions) {
  const id = String(agents++);
  const agent = createAgent({
    key: `key-${id}`,
    task: `${TASK} This is ticket ${id}.`,
    output: longOutput,
    ...options,
    headers: { ...options.headers, "x-agent": id },
  });
  return { agent, seen: () => provider.requests.filter(({ headers }) => headers["x-agent"] === id) };
}

/** One provider and one proxy for a whole file, since a proxy takes a second to start. */
export function sharedProxy() {
  const shared = {} as { provider: StrictProvider; proxy: Awaited<ReturnType<typeof spawnProxy>> };
  let folder: string;
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "keepfold-test-"));
    shared.provider = await startStrictProvider();
    shared.proxy = await spawnProxy(shared.provider.url, join(folder, "keepfold.db"));
  });
  beforeEach(() => {
    const { options, requests, refusals } = shared.provider;
    Object.assign(options, { reply: scriptedReply, window: WINDOW, ratio: 1, overflow: undefined });
    requests.length = refusals.length = 0;
  });
  afterAll(async () => {
    await shared.proxy?.kill();
    await shared.provider.close();
    rmSync(folder, { recursive: true, force: true });
  });
  return Object.assign(shared, {
    start: (options: Omit<AgentOptions, "url">) => watchedAgent(shared.provider, { url: shared.proxy.url, ...options }),
  });
}

export const textOf = (request?: Recorded) => JSON.stringify(request?.history);

/** Each place where the prompt did not start with the one before it. */
export const breaksIn = (requests: Recorded[]) =>
  requests.flatMap((after, at) => {
    const before = requests[at - 1];
    return before && !continues(before, after) ? [{ at, before: before.tokens, after: after.tokens }] : [];
  });

/** Nothing was refused or over the budget, and the prefix moved only to fold a prompt that was nearly full, deeply. */
export function expectSteady(requests: Recorded[], leastFolds: number) {
  expect(requests.flatMap(({ refusal }) => refusal ?? [])).toEqual([]);
  expect(Math.max(...requests.map(({ tokens }) => tokens))).toBeLessThanOrEqual(BUDGET);
  const breaks = breaksIn(requests);
  expect(breaks.filter(({ before, after }) => before < 0.7 * BUDGET || after > 0.5 * BUDGET)).toEqual([]);
  expect(breaks.length).toBeGreaterThanOrEqual(leastFolds);
}
