import { readFileSync, writeFileSync } from "node:fs";
// Built code, since the proxy starts threads from its own files.
import { startProxy } from "../../dist/proxy/start-proxy.js";
import { keepfoldFetch } from "../../src/adapters/fetch.js";
import { createProgram } from "../../src/cli/program.js";
import { createClient } from "../../src/http/client.js";
import { listen } from "../../src/http/listen.js";
import { createLog } from "../../src/http/log.js";
import { createMetrics } from "../../src/http/metrics.js";
import { serviceApp } from "../../src/http/service-app.js";
import { createCompactor } from "../../src/index.js";
import { openStore } from "../../src/recall/index.js";
import { createService } from "../../src/service/index.js";
import { bodyOf, type Driver, post } from "./driver.js";

const log = createLog("silent");

export const library: Driver = async ({ db, upstream, ...options }) => {
  const store = await openStore(db);
  const compactor = createCompactor({ ...options, store });
  return {
    async send(call) {
      const { request } = await compactor.prepare(bodyOf(call));
      compactor.observe(await post(upstream, request), request);
    },
    close: () => compactor.idle().then(store.close),
  };
};

/** The real command line, in this process: a process for each call would take most of the suite's time. */
export const cli: Driver = async ({ db, upstream, budget, pins = [], summarizer }) => {
  const flags = Object.entries({
    budget,
    summarizer: summarizer?.model,
    "summarizer-url": summarizer?.baseURL,
    "summarizer-window": summarizer?.window,
    "summarizer-timeout": summarizer && summarizer.timeoutMs / 1000,
  }).flatMap(([name, value]) => (value ? `--${name}=${value}` : []));
  return {
    async send(call) {
      const [input, output] = [`${db}.${call.messages.length}.in`, `${db}.${call.messages.length}.out`];
      writeFileSync(input, JSON.stringify(bodyOf(call)));
      const files = [input, "-o", output, "--fold", `${db}.${call.conversation}`];
      const args = ["compact", "-q", ...files, ...flags, ...pins.map((pin) => `--pin=${pin}`)];
      await createProgram().parseAsync(args, { from: "user" });
      await post(upstream, JSON.parse(readFileSync(output, "utf8")));
    },
    async close() {},
  };
};

export const proxy: Driver = async ({ db, upstream, ...options }) => {
  const { url, close } = await startProxy({ db, upstream, options, log });
  return { send: (call) => post(url, bodyOf(call)), close };
};

export const fetchAdapter: Driver = async ({ db, upstream, ...options }) => {
  const store = await openStore(db);
  const folding = keepfoldFetch({ ...options, store, onNotice() {} });
  return { send: (call) => post(upstream, bodyOf(call), folding), close: store.close };
};

export const service: Driver = async ({ db, upstream, budget = 150_000, summarizer }) => {
  const running = await createService({ db, summarizer, minTurns: 1000, minTokens: budget / 4, capTokens: 800 });
  await running.startWorker();
  const { database, tenant } = running;
  const limits = { maxBody: 8e6, rateLimit: 0 };
  const app = serviceApp({ database, tenant, log, metrics: createMetrics(), token: "dummy", ...limits });
  const server = await listen(app, { host: "127.0.0.1", port: 0 });
  const api = createClient({ url: server.url, token: "dummy", retries: 0 });
  const appended = new Map<string, number>();

  async function untilFolded(id: string) {
    await running.idle();
    const { runs } = await tenant().runs(id);
    if (!runs.some(({ status }) => status === "queued" || status === "running")) return;
    await new Promise((resolve) => setTimeout(resolve, 5));
    await untilFolded(id);
  }

  return {
    async send(call) {
      const { conversation: id, model } = call;
      await api.openSession(id, { agent: "clerk", subject: id, user: "u1" });
      // After a restart all are sent again, and their keys keep them from landing twice.
      const from = appended.get(id) ?? 0;
      appended.set(id, call.messages.length);
      for (const [at, message] of call.messages.entries()) {
        if (at >= from) await tenant().append(id, { messages: [message], format: "anthropic" }, String(at));
      }
      await untilFolded(id);
      const { messages } = await api.context(id, { budget, model });
      await post(upstream, { ...bodyOf(call), messages });
    },
    close: () => server.close().then(running.close),
  };
};
