import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, openSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { sql } from "kysely";
import { expect, onTestFinished, test } from "vitest";
import { openDatabase } from "../../src/store/database.js";
import { freshDatabase } from "../support/databases.js";
import { history, PATHS, plainUpstream, proxyFor, SSE_TYPE, sse } from "./rig.js";

const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

test.skipIf(!existsSync("/dev/full"))("a log on a full disk breaks no stream, and SIGTERM lets one end", async () => {
  const args = ["proxy", "--port", "0", "--db", await freshDatabase("sqlite"), "--upstream"];
  let end = () => {};
  const upstream = await plainUpstream((response) => {
    response.writeHead(200, SSE_TYPE).write(sse({ a: 1 }));
    end = () => response.end(sse({ b: 2 }));
  });
  const child = spawn(process.execPath, [MAIN, ...args, upstream.url], {
    env: {},
    stdio: ["ignore", "pipe", openSync("/dev/full", "w")],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const url = /http:\S+/.exec(String(await once(child.stdout, "data")))?.[0];
  const response = await fetch(url + PATHS.anthropic, { method: "POST", body: JSON.stringify(history(1)) });
  const exited = once(child, "exit");
  child.kill("SIGTERM");
  await expect.poll(() => fetch(`${url}/healthz`).then(Boolean, () => false)).toBe(false);
  end();
  expect([await response.text(), await exited]).toEqual([sse({ a: 1 }, { b: 2 }), [0, null]]);
});

test("a summarizer that fails or is silent holds up no request, gets no client's key, and is logged", async () => {
  const upstream = await plainUpstream();
  const model = await plainUpstream((response) => response.writeHead(401).end("no"));
  const summarizer = { model: "openai-compatible:small", baseURL: model.url };
  const proxy = await proxyFor(upstream.url, { options: { budget: 12_000, summarizer } });
  let steps = 15;
  async function advanceUntil(isDone: () => boolean) {
    while (!isDone()) {
      const { status } = await proxy.call(PATHS.anthropic, history(steps++), { authorization: "Bearer dummy-key" });
      expect(status).toBe(200);
    }
  }
  await advanceUntil(() => proxy.logged().includes("the summarizer failed"));
  model.respond = () => undefined;
  const calls = model.seen.length;
  await advanceUntil(() => model.seen.length > calls);
  const { folds } = proxy.totals();
  await advanceUntil(() => proxy.totals().folds > folds);
  expect(model.seen.flatMap(({ request }) => request.rawHeaders).join()).not.toContain("dummy-key");
});

test("the log says why a request could not be recorded", async () => {
  const proxy = await proxyFor((await plainUpstream()).url);
  const database = await openDatabase(proxy.db);
  await sql`drop table exchanges`.execute(database.db).finally(() => database.close());
  expect((await proxy.call(PATHS.anthropic, history(1))).status).toBe(200);
  await expect.poll(proxy.logged).toMatch(/no such table.*could not record/);
});

test("awkward JSON is folded as it is, and what is nested too deeply to read still goes", async () => {
  const upstream = await plainUpstream();
  const proxy = await proxyFor(upstream.url);
  const awkward = '{"__proto__":{"a":"\\u0000\\ud800"}}';
  const withArgument = (steps: number, json: string) =>
    JSON.stringify(history(steps)).replace(`"part-${steps - 1}.txt"`, json);
  expect((await proxy.call(PATHS.anthropic, withArgument(40, awkward))).headers["x-keepfold-outcome"]).toBe("folded");
  expect(String(upstream.seen[0].body)).toContain('{"__proto__":{"a":"\\u0000');

  const deep = withArgument(1, "[".repeat(300) + "]".repeat(300));
  expect((await proxy.call(PATHS.anthropic, deep)).status).toBe(200);
  expect(String(upstream.seen[1].body)).toBe(deep);
});
