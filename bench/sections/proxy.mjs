// The proxy, in a process of its own, in front of a loopback upstream that does next to nothing.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { request } from "undici";
import { serving } from "../support/command.mjs";
import { growing, label, render, requestEnds, SIZES, scriptOfSteps, session, USUAL, upTo } from "../support/input.mjs";
import { scratch } from "../support/scratch.mjs";
import { report } from "../support/table.mjs";
import { median, quantile } from "../support/time.mjs";

const upstreamThread = new Worker(new URL("../support/upstream.mjs", import.meta.url));
const [upstream] = await once(upstreamThread, "message");

const withProxy = (budget, use) =>
  serving(["proxy", "--upstream", upstream, "--budget", String(budget), "--db", scratch("keepfold.db")], use);

const bytesOf = (body) => Buffer.from(JSON.stringify(body));

const post = (url, body, headers) =>
  request(`${url}/v1/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json", authorization: "Bearer dummy", ...headers },
    body,
  });

async function call(url, body) {
  const start = performance.now();
  const response = await post(url, body);
  const text = await response.body.text();
  assert.equal(response.statusCode, 200, text);
  return { ms: performance.now() - start, folded: Number(response.headers["x-bytes"]) < body.length };
}

function floor(body) {
  const start = performance.now();
  createHash("sha256").update(body).digest();
  JSON.stringify(JSON.parse(body.toString()));
  return performance.now() - start;
}

/** Sessions run long enough to fold again. Each one's first request, which is cold, is left out, and so is the warm-up. */
async function latency(url, { tokens, budget }) {
  const [warmup, wanted] = tokens > USUAL ? [20, 150] : [100, 300];
  const samples = [];
  for (let seed = 0; samples.length < warmup + wanted; seed++) {
    const { body, ends } = growing(seed, tokens, { steps: 100 });
    for (const [at, end] of ends.entries()) {
      const bytes = bytesOf(upTo(body, end));
      const [direct, floorMs, proxied] = [await call(upstream, bytes), floor(bytes), await call(url, bytes)];
      assert(proxied.folded || at < ends.length - 1, "The session was not folded.");
      if (at > 0) samples.push({ bytes: bytes.length, direct: direct.ms, proxied: proxied.ms, floor: floorMs });
    }
  }
  const column = (name) => samples.slice(warmup).map((sample) => sample[name]);
  const [direct, proxied, floorMs] = ["direct", "proxied", "floor"].map((name) => median(column(name)));
  const size = `${label(tokens)} (${(median(column("bytes")) / 1e6).toFixed(1)} MB), budget ${label(budget)}`;
  return [
    {
      work: `added latency, ${size}`,
      value: proxied - direct,
      against: "parse + hash + stringify",
      floor: floorMs,
      atMost: 1.5,
    },
    {
      work: `p99 of a request, ${size}`,
      value: quantile(column("proxied"), 0.99),
      against: "its median",
      floor: proxied,
      atMost: 5,
    },
  ];
}

/** The longest silence in a stream of ticks while `work` runs. */
async function longestGap(url, work) {
  const hello = JSON.stringify({ model: "gpt-4.1", stream: true, messages: [{ role: "user", content: "Count." }] });
  const { body } = await post(url, hello, { "x-ticks": "1" });
  let [last, longest] = [performance.now(), 0];
  const mark = () => {
    longest = Math.max(longest, performance.now() - last);
    last = performance.now();
  };
  body.on("data", mark).on("error", () => {});
  await work();
  mark();
  body.destroy();
  return longest;
}

async function stalls(url) {
  const large = bytesOf(session(99, 5e6));
  const idle = await longestGap(url, () => sleep(1000));
  const value = await longestGap(url, async () =>
    assert((await call(url, large)).folded, "The request was not folded."),
  );
  const work = `longest gap in another client's stream, during a cold request of ${Math.round(large.length / 1e6)} MB`;
  return { work, value, against: "with the proxy idle", floor: idle };
}

/**
 * Two waves of 200 sessions of 50 steps, all of a wave in flight at once, under a budget that makes each fold several
 * times. The first fills the proxy's caches, and the second shows whether anything grows beyond them.
 */
async function memory(url, pid) {
  const residentMb = () => (Number(execFileSync("ps", ["-o", "rss=", "-p", String(pid)])) * 1024) / 1e6;
  const readings = [];
  let requests = 0;
  async function converse(body) {
    for (const end of requestEnds(body.messages).slice(0, 50)) {
      await call(url, bytesOf(upTo(body, end)));
      if (++requests % 1000 === 0) readings.push(residentMb());
    }
  }
  for (const first of [0, 200]) {
    await Promise.all(Array.from({ length: 200 }, (_, at) => render(scriptOfSteps(first + at, 50))).map(converse));
  }
  const [warm, later] = [Math.max(...readings.slice(0, 10)), Math.max(...readings.slice(10))];
  const unit = "MB";
  return [
    { work: "peak memory in the first 10,000 requests", value: warm, unit, against: "after 1,000", floor: readings[0] },
    { work: "peak memory in the next 10,000", value: later, unit, against: "in the first", floor: warm, atMost: 1.1 },
  ];
}

const rows = [];
// With bodies of 1 MB and 4 MB between the usual size and the largest.
const sizes = SIZES.toSpliced(2, 0, { tokens: 210_000, budget: 150_000 }, { tokens: 870_000, budget: 150_000 });
for (const size of sizes) rows.push(...(await withProxy(size.budget, (url) => latency(url, size))));
rows.push(await withProxy(100_000, stalls), ...(await withProxy(16_000, memory)));
await upstreamThread.terminate();
report("The proxy", rows);
