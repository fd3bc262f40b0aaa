import { once } from "node:events";
import { statSync, writeFileSync } from "node:fs";
import { request, type ServerResponse } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { describe, expect, it } from "vitest";
import { workspace } from "./http/processes.js";
import { converse, folded, mockServer, PATIENT, SCOPE, TOKEN, turn } from "./http/support.js";
import { onEachDatabase } from "./support/databases.js";

const WITH_TOKEN = { KEEPFOLD_TOKEN: TOKEN, KEEPFOLD_FOLD_MIN_TURNS: "4" };

it("starts with no set-up, shows its token once, and keeps an acknowledged turn through kill -9", async () => {
  const { start, cwd } = workspace();
  const first = await start("serve");
  expect(first.url).toMatch(/^http:\/\/127\.0\.0\.1:[1-9]/);
  expect(statSync(join(cwd, "keepfold.db")).mode & 0o077).toBe(0);
  await converse(first.api, "chat", 1);
  expect((await first.kill("SIGKILL")).stderr).not.toContain(first.token);

  const second = await start("serve");
  expect(second.token).toBeUndefined();
  expect((await second.as(first.token ?? "").turns("chat")).turns).toHaveLength(1);
  expect((await second.kill("SIGINT")).code).toBe(0);
});

onEachDatabase((fresh) => {
  it("makes one token between two servers that start together", async () => {
    const { start } = workspace({ KEEPFOLD_DB: await fresh() });
    const servers = await Promise.all([start("serve"), start("serve")]);
    const tokens = servers.flatMap(({ token }) => token ?? []);
    expect(tokens).toHaveLength(1);
    for (const { as } of servers) await as(tokens.join()).openSession("chat", SCOPE);
  });

  it("folds through a separate worker and a judge", async () => {
    const { start } = workspace({ ...WITH_TOKEN, KEEPFOLD_DB: await fresh(), KEEPFOLD_JUDGE_TOKEN: "dummy-judge" });
    const [judge, server] = await Promise.all([start("judge"), start("serve --no-worker --compactor remote")]);
    expect(server.token).toBeUndefined();
    await converse(server.api, "chat", 4);
    await expect.poll(() => server.api.runs("chat"), PATIENT).toMatchObject({ runs: [{ status: "queued" }] });

    const worker = await start(`worker --compactor remote --compactor-url ${judge.url}/v1/fold`);
    await folded(server.api, "chat");
    expect((await server.api.memory("chat")).text).toContain("zeppelin");
    const headers = { authorization: `Bearer ${TOKEN}` };
    const metrics = async () => (await fetch(`${worker.url}/metrics`, { headers })).text();
    await expect.poll(metrics).toContain('keepfold_runs_total{status="succeeded"} 1');
    expect((await fetch(`${worker.url}/v1/sessions/chat/memory`, { headers })).status).toBe(404);

    for (const each of [worker, judge, server]) {
      const { code, stderr } = await each.kill("SIGTERM");
      const log = stderr
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line));
      expect([code, log.at(-1).msg]).toEqual([0, "stopped"]);
    }
    expect(judge.output.stderr).toContain('"route":"/v1/fold","status":200');
  });
});

it("takes a switch whose variable is 0 as off", async () => {
  const { api } = await workspace({ ...WITH_TOKEN, KEEPFOLD_NO_WORKER: "0" }).start("serve");
  await converse(api, "chat", 4);
  await folded(api, "chat");
});

describe("on SIGTERM", () => {
  /** A server whose run waits for the test to answer it. */
  async function midRun(flags: string) {
    const held: ServerResponse[] = [];
    const compactor = await mockServer((_, response) => held.push(response));
    const { start } = workspace({ ...WITH_TOKEN, KEEPFOLD_MEMORY_CAP_TOKENS: "300" });
    const server = await start(`serve --compactor-url ${compactor.url} ${flags}`);
    await converse(server.api, "chat", 4);
    await expect.poll(() => held, PATIENT).toHaveLength(1);
    return { start, server, run: held[0] as ServerResponse };
  }

  it("finishes the request and the run in progress", async () => {
    const { start, server, run } = await midRun("--shutdown-timeout 60");
    expect(await json(run.req)).toMatchObject({ capTokens: 300 });
    const headers = { authorization: `Bearer ${TOKEN}`, expect: "100-continue" };
    const slow = request(`${server.url}/v1/sessions/chat/turns`, { method: "POST", headers });
    await once(slow, "continue");

    const ended = server.kill("SIGTERM");
    await expect.poll(() => server.output.stderr, PATIENT).toContain('"stopping"');
    const [response] = await once(slow.end(JSON.stringify(turn("Late."))), "response");
    expect(await json(response)).toEqual({ seq: 5, created: true });
    run.end(JSON.stringify({ type: "memory.folded", fold_text: "Kept." }));
    expect(await ended).toMatchObject({ code: 0, stderr: expect.stringContaining('"stopped"') });
    expect(await (await start("serve")).api.memory("chat")).toMatchObject({ version: 2, text: "Kept." });
  });

  it("does not wait for ever", async () => {
    const { server } = await midRun("--shutdown-timeout 1");
    expect(await server.kill("SIGTERM")).toMatchObject({ code: 0, stderr: expect.stringContaining("in progress") });
  });
});

it("creates, lists and revokes keys beside a running server", async () => {
  const { start, run } = workspace(WITH_TOKEN);
  const server = await start("serve");
  const token = (await run("keys create --tenant acme")).stdout.trim();
  await server.as(token).openSession("chat", SCOPE);
  const [{ id, tenant }] = JSON.parse((await run("keys list --json")).stdout);
  expect([token.includes(id), tenant]).toEqual([true, "acme"]);
  expect((await run("keys list")).stdout).toMatch(new RegExp(`acme +${id} +\\d{4}-`));
  expect((await run(`keys revoke ${id}`)).code).toBe(0);
  await expect(server.as(token).memory("chat")).rejects.toMatchObject({ code: "UNAUTHORIZED" });
});

it.each([
  ["serve --port PORT", 1, /127\.0\.0\.1:\d+: the port is in use/],
  ["serve --port 0 --db notes.txt", 1, /cannot open the database notes\.txt/],
  ["worker --db postgres://me:secret@127.0.0.1:PORT/db", 1, /cannot open the database postgres:\/\/127/],
  ["worker --database=postgres://me:secret@127.0.0.1:PORT/db", 2, /unknown option/],
  ["serve --port 70000", 2, /0 to 65535/],
  ["serve --port 0 --focus files", 2, /need --summarizer/],
  ["judge --host 0.0.0.0 --port PORT", 2, /KEEPFOLD_JUDGE_TOKEN/],
  ["keys list --db typo.db", 1, /no database at typo\.db/],
])("says in one line what is wrong with %s", async (args, code, cause) => {
  const { server, port } = await mockServer(() => undefined);
  server.on("connection", (socket) => socket.destroy());
  const { run, cwd } = workspace();
  writeFileSync(join(cwd, "notes.txt"), "Not a database.\n".repeat(100));
  const result = await run(args.replace("PORT", String(port)));
  expect(result).toEqual({ code, stdout: "", stderr: expect.stringMatching(/^keepfold: [^\n]+\n$/) });
  expect(result.stderr).toMatch(cause);
  expect(result.stderr).not.toContain("secret");
});
