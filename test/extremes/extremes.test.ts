import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, it } from "vitest";
import { CHECKPOINT, enrol, REF } from "../handoff/support.js";
import { workspace } from "../http/processes.js";
import { expectRefusal, PATIENT, SCOPE, serve, TOKEN } from "../http/support.js";
import { PATHS, plainUpstream } from "../proxy/rig.js";
import { textOf } from "../support/checks.js";
import { recount } from "../support/recount.js";
import { violations } from "../support/wire-rules.js";
import { EXTREMES, type Extreme, TASK } from "./histories.js";

// Real processes, each with a small heap. The test's own time limit is the cap on time.

const CAPPED = { NODE_OPTIONS: "--max-old-space-size=384" };
const BUDGET = 4000;
const MODEL = "gpt-5";
const bodyOf = ({ messages }: Extreme) => `{"model":"${MODEL}","max_tokens":1024,"messages":${messages}}`;

/** `output` is the request as JSON, or the text of the refusal. */
function expectOutcome({ name, refusal, keeps = TASK }: Extreme, output: string) {
  if (refusal) return expect.soft(output.slice(0, 500), name).toMatch(refusal);
  expect.soft(output.slice(0, 200), name).toMatch(/^\{"(?:model|messages)"/);
  if (!output.startsWith('{"m')) return;
  const { messages } = JSON.parse(output);
  expect.soft(violations("anthropic", messages), name).toEqual([]);
  expect.soft(recount(messages), name).toBeLessThanOrEqual(BUDGET);
  expect.soft(textOf(messages).includes(TASK) && output.includes(keeps), name).toBe(true);
}

describe("extreme histories are folded or refused", { timeout: 300_000 }, () => {
  it("by the library, with a store and a summarizer", async () => {
    const { cwd } = workspace();
    for (const [at, extreme] of EXTREMES.entries()) writeFileSync(join(cwd, `${at}.json`), bodyOf(extreme));
    const script = new URL("./library.mjs", import.meta.url).pathname;
    await promisify(execFile)(process.execPath, [script, String(BUDGET)], { cwd, env: CAPPED });
    for (const [at, extreme] of EXTREMES.entries()) {
      // The library's caller does the parsing, and has rounded the number by then.
      expectOutcome({ ...extreme, keeps: undefined }, readFileSync(join(cwd, `${at}.json`), "utf8"));
    }
  });

  it("by the command", async () => {
    const { cwd, run } = workspace(CAPPED);
    for (const extreme of EXTREMES) {
      writeFileSync(join(cwd, "in.json"), bodyOf(extreme));
      const { code, stdout, stderr } = await run(`compact in.json --budget ${BUDGET}`);
      expect.soft(code, extreme.name).toBe(extreme.refusal ? 1 : 0);
      expectOutcome(extreme, stdout || stderr);
    }
  });

  it("by the proxy", async () => {
    const upstream = await plainUpstream();
    const { url } = await workspace(CAPPED).start(`proxy --upstream ${upstream.url} --budget ${BUDGET} --db proxy.db`);
    for (const extreme of EXTREMES) {
      const response = await fetch(url + PATHS.anthropic, { method: "POST", body: bodyOf(extreme) });
      expect.soft([response.status, await response.text()], extreme.name).toEqual([200, "{}"]);
      const sent = String(upstream.seen.at(-1)?.body);
      // What the proxy cannot read and the model may have room for is left to the provider.
      if (extreme.refusal) expect.soft(sent === bodyOf(extreme), extreme.name).toBe(true);
      else expectOutcome(extreme, sent);
    }
  });

  it("by the service, whose record keeps every byte", async () => {
    const { url, api } = await workspace({ ...CAPPED, KEEPFOLD_TOKEN: TOKEN }).start("serve --max-body 64m");
    const headers = { authorization: `Bearer ${TOKEN}` };
    for (const [at, extreme] of EXTREMES.entries()) {
      const id = String(at);
      const call = async (path: string, body?: string) =>
        (await fetch(`${url}/v1/sessions/${id}/${path}`, { method: body ? "POST" : "GET", headers, body })).text();
      const context = () => call(`context?budget=${BUDGET}&model=${MODEL}`);
      await api.openSession(id, { ...SCOPE, subject: id });
      const receipt = await call("turns", `{"messages":${extreme.messages}}`);
      expectOutcome(extreme, extreme.refusal ? receipt : await context());
      expect.soft((await call("turns")).includes(extreme.messages), extreme.name).toBe(!extreme.refusal);
      if (extreme.refusal) continue;

      await api.append(id, { messages: [{ role: "assistant", content: "Done." }] });
      await api.compact(id);
      await expect.poll(async () => (await api.runs(id)).runs[0]?.status, PATIENT).toBe("succeeded");
      expectOutcome({ ...extreme, keeps: undefined }, await context());
      expect.soft((await api.search(id, { q: TASK })).hits, extreme.name).toHaveLength(1);
    }
  });
});

it("a checkpoint with a number that would be rounded is refused, and the old one stays", async () => {
  const { api, request } = await serve();
  await enrol(api);
  const body = '{"epoch":1,"checkpoint":{"cursor":12345678901234567891}}';
  const answer = request(`/v1/swarms/${REF.swarmId}/workers/${REF.workerId}/checkpoint`, { method: "PUT", body });
  await expectRefusal(answer, 400, "INVALID_INPUT");
  expect((await api.getWorker(REF)).worker.checkpoint).toEqual(CHECKPOINT);
  await api.saveCheckpoint(REF, { epoch: 1, checkpoint: { microseconds: 1_700_000_000_000_001 } });
});
