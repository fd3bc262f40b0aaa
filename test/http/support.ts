import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished } from "vitest";
import { createClient } from "../../src/http/client.js";
import { listen } from "../../src/http/listen.js";
import { createLog, logEvent } from "../../src/http/log.js";
import { createMetrics } from "../../src/http/metrics.js";
import { type ServiceAppOptions, serviceApp } from "../../src/http/service-app.js";
import { type Api, createService } from "../../src/service/index.js";
import { freshDatabase } from "../support/databases.js";

export const TOKEN = "dummy-token";
export const SCOPE = { agent: "intake", subject: "matter:7", user: "ada" };
export const PATIENT = { timeout: 40_000 };

export const turn = (text: string) => ({
  messages: [
    { role: "user", content: text },
    { role: "assistant", content: "Noted." },
  ],
});

export async function converse(api: Api, id: string, turns: number): Promise<void> {
  await api.openSession(id, SCOPE);
  for (let n = 1; n <= turns; n++) await api.append(id, turn(`The zeppelin in hangar ${n} needs a new rudder.`));
}

export const folded = (api: Api, id: string) =>
  expect.poll(async () => (await api.runs(id)).runs[0]?.status, PATIENT).toBe("succeeded");

export function recordedLog() {
  const lines: string[] = [];
  return { lines, log: createLog("debug", { write: (line) => void lines.push(line) }) };
}

export async function listening(app: Parameters<typeof listen>[0]): Promise<string> {
  const server = await listen(app, { host: "127.0.0.1", port: 0 });
  onTestFinished(() => server.close());
  return server.url;
}

/** The service with a worker, behind its real server on a loopback port. */
export async function serve({ db, ...overrides }: { db?: string } & Partial<ServiceAppOptions> = {}) {
  const { log, lines } = recordedLog();
  const metrics = createMetrics();
  const service = await createService({
    db: db ?? (await freshDatabase("sqlite")),
    onEvent(event) {
      metrics.onEvent(event);
      logEvent(log, event);
    },
  });
  onTestFinished(() => service.close());
  await service.startWorker();
  const { database, tenant } = service;
  const options = { database, tenant, log, metrics, token: TOKEN, maxBody: 100_000, rateLimit: 0, ...overrides };
  const url = await listening(serviceApp(options));
  const request = (path: string, init: RequestInit = {}, token = TOKEN) =>
    fetch(url + path, { ...init, headers: { authorization: `Bearer ${token}`, ...init.headers } });
  const as = (token: string) => createClient({ url, token, retries: 0 });
  return { url, service, lines, request, as, api: as(TOKEN) };
}

/** A server on a loopback port that answers as the test says. */
export async function mockServer(answer: RequestListener) {
  const server = createServer(answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { server, port, url: `http://127.0.0.1:${port}` };
}

export async function expectRefusal(answer: Response | Promise<Response>, status: number, code: string) {
  const response = await answer;
  expect([response.status, await response.json()]).toEqual([status, { error: { code, message: expect.any(String) } }]);
}
