// Measures the built proxy, in a process of its own, in front of a loopback upstream that does next to nothing.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { request } from "undici";
import { codingSession, toRequest } from "../.bench/conversation.js";
import { realText } from "./real-text.mjs";

const MB = 1e6;
const round = (value) => Number(value.toPrecision(3));
const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];
const verdict = (text, met) => `${text}: ${met ? "met" : "MISSED"}`;

const files = realText();
const upstreamThread = new Worker(new URL("proxy-upstream.mjs", import.meta.url));
const [upstream] = await once(upstreamThread, "message");

/** Each request of a coding session whose tools return real files, as a function that makes its bytes. */
function session(seed, steps) {
  const body = toRequest("openai-chat", codingSession(seed, steps), { model: "gpt-4.1" });
  const results = body.messages.filter(({ role, content }) => role === "tool" && content.length > 200);
  for (const [at, message] of results.entries()) message.content = files[(seed * 101 + at) % files.length];
  let size = 0;
  return body.messages.flatMap((message, end) => {
    const bytes = () => Buffer.from(JSON.stringify({ ...body, messages: body.messages.slice(0, end) }));
    const step = { size, bytes };
    size += Buffer.byteLength(JSON.stringify(message));
    return message.role === "assistant" ? step : [];
  });
}

/** `count` steps in a row, of which the middle one is about `size` bytes. */
function stepsAround(seed, size, count) {
  const steps = session(seed, Math.ceil(size / 1500) + count);
  const first = steps.findIndex((step) => step.size >= size) - (count >> 1);
  assert(first >= 0 && first + count <= steps.length, "The session is too short.");
  return steps.slice(first, first + count);
}

async function withProxy(flags, measure) {
  const folder = mkdtempSync(join(tmpdir(), "keepfold-bench-"));
  const command = ["dist/cli/main.js", "proxy", "--upstream", upstream, "--port", "0", ...flags];
  const child = spawn(process.execPath, [...command, "--db", join(folder, "keepfold.db")], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  const exited = once(child, "exit");
  try {
    const url = await new Promise((resolve, reject) => {
      createInterface(child.stdout).on("line", (line) => {
        const url = /listening on (\S+)/.exec(line)?.[1];
        if (url) resolve(url);
      });
      exited.then(() => reject(new Error("The proxy did not start.")));
    });
    await measure(url, child.pid);
  } finally {
    child.kill();
    await exited;
    rmSync(folder, { recursive: true });
  }
}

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

/** The first session only warms up, and so does each session's first request, which folds from cold. */
async function latency(url, size) {
  const samples = [];
  for (let seed = 0; seed <= 5; seed++) {
    for (const [at, step] of stepsAround(seed + size / 1e5, size, 61).entries()) {
      const body = step.bytes();
      const [direct, floorMs, proxied] = [await call(upstream, body), floor(body), await call(url, body)];
      assert(proxied.folded, "The request was not folded.");
      if (seed > 0 && at > 0) samples.push({ direct: direct.ms, proxied: proxied.ms, floor: floorMs });
    }
  }
  const column = (name) => samples.map((sample) => sample[name]);
  const [direct, proxied, floorMs] = ["direct", "proxied", "floor"].map((name) => quantile(column(name), 0.5));
  const [ratio, p99] = [(proxied - direct) / floorMs, quantile(column("proxied"), 0.99)];
  return {
    body: `${size / MB} MB`,
    direct: round(direct),
    proxied: round(proxied),
    floor: round(floorMs),
    "added / floor": verdict(`${round(ratio)} ≤ 1.5`, ratio <= 1.5),
    "p99 / median": verdict(`${round(p99 / proxied)} ≤ 5`, p99 <= 5 * proxied),
  };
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
  const start = performance.now();
  await work();
  mark();
  body.destroy();
  return { "for ms": round(last - start), "longest gap ms": round(longest) };
}

async function stalls(url) {
  const large = stepsAround(99, 20 * MB, 1)[0].bytes();
  const foldLarge = async () => assert((await call(url, large)).folded, "The request was not folded.");
  console.log("Another client's stream, with a chunk every 2 ms");
  console.table({
    "proxy idle": await longestGap(url, () => sleep(1000)),
    "cold 20 MB request": await longestGap(url, foldLarge),
  });
}

/** 200 sessions of 50 steps, all in flight at once, under a budget that makes each fold several times. */
async function memory(url, pid) {
  const residentMb = () => Math.round((Number(execFileSync("ps", ["-o", "rss=", "-p", String(pid)])) * 1024) / MB);
  const sessions = Array.from({ length: 200 }, (_, seed) => session(seed, 60).slice(0, 50));
  const readings = {};
  const newest = new Map();
  const historiesMb = () => round([...newest.values()].reduce((sum, { size }) => sum + size, 0) / MB);
  let [requests, folded] = [0, 0];
  await Promise.all(
    sessions.map(async (steps) => {
      for (const step of steps) {
        if ((await call(url, step.bytes())).folded) folded++;
        newest.set(steps, step);
        if (++requests % 1000 === 0) readings[requests] = { resident: residentMb(), histories: historiesMb() };
      }
    }),
  );
  console.log(
    `MB after so many requests, of which ${folded} were sent folded. The histories grow as the sessions go on`,
  );
  console.table(readings);
  const growth = readings[10_000].resident / readings[5000].resident;
  console.log(verdict(`Growth over the second half, ${round(growth)} ≤ 1.1`, growth <= 1.1));
}

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0].model}`);
await withProxy([], async (url) => {
  console.log("Median ms. The floor is JSON.parse + SHA-256 + JSON.stringify of the same body");
  console.table([await latency(url, MB), await latency(url, 4 * MB)]);
  await stalls(url);
});
await withProxy(["--budget", "16000"], memory);
await upstreamThread.terminate();
