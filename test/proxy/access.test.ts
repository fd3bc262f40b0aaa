import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { refuseForeign, refuseForwarding } from "../../src/proxy/guard.js";
import { workspace } from "../http/processes.js";
import { history, PATHS, plainUpstream, proxyFor } from "./rig.js";

test("a request cannot choose the host, leave the upstream's path or become a WebSocket", async () => {
  const [upstream, decoy] = [await plainUpstream(), await plainUpstream()];
  const proxy = await proxyFor(`${upstream.url}/base`);
  const { host } = new URL(decoy.url);
  await proxy.call(`${decoy.url}/v1/models`);
  await proxy.call(`//${host}/v1/models`);
  await proxy.call("/v1/models", undefined, { host, "x-forwarded-host": host });
  // Java's client offers this with every request.
  await proxy.call("/v1/models", undefined, { connection: "Upgrade", upgrade: "h2c" });
  for (const path of ["/../admin", "/v1/%2E%2e/.%2e/admin"]) expect((await proxy.call(path)).status).toBe(400);
  expect((await proxy.call("/v1/responses", undefined, { connection: "Upgrade", upgrade: "websocket" })).status).toBe(
    426,
  );
  expect(decoy.seen).toEqual([]);
  const models = "/base/v1/models";
  expect(upstream.seen.map(({ request }) => request.url)).toEqual([models, `/base//${host}/v1/models`, models, models]);
});

test("stored conversations need the token, and the proxy's own Host and Origin", async () => {
  const upstream = await plainUpstream();
  const proxy = await proxyFor(upstream.url);
  const authorization = `Bearer ${proxy.inspectorUrl.split("#token=")[1]}`;
  const status = async (headers: object) => (await proxy.call("/_keepfold/data/overview", undefined, headers)).status;
  expect(await status({ authorization, origin: proxy.url })).toBe(200);
  expect(await status({})).toBe(401);
  expect(await status({ authorization, host: "rebound.example" })).toBe(403);
  expect(await status({ authorization, origin: "http://localhost:1" })).toBe(403);
  expect(await status({ authorization, origin: "null" })).toBe(403);
  const rebound = { host: "rebound.example", origin: "http://rebound.example" };
  expect((await proxy.call(PATHS.anthropic, history(1), rebound)).status).toBe(403);
  expect((await proxy.call("/healthz")).json()).toEqual({ status: "ok" });
  expect(upstream.seen).toEqual([]);
});

test("beyond loopback, forwarding needs the token too", () => {
  const access = { host: "0.0.0.0", token: "open-sesame", allowHosts: ["Proxy.Example"] };
  const status = (url: string, headers = {}) => refuseForwarding({ url, headers } as never, access)?.status;
  expect(status("/v1/messages")).toBe(401);
  expect(status("/v1/messages", { authorization: "Bearer open-sesame" })).toBe(401);
  expect(status("/_token/wrong/v1/messages")).toBe(401);
  expect(status("/_token/open-sesame/v1/messages")).toBeUndefined();
  expect(status("/v1/messages", { "x-keepfold-token": "open-sesame" })).toBeUndefined();
  const hosts = ["proxy.example:7410", "192.0.2.7", "other.example"];
  expect(hosts.map((host) => refuseForeign({ headers: { host } } as never, access)?.status)).toEqual([
    undefined,
    undefined,
    403,
  ]);
});

test("credentials are forwarded and the proxy's token is not, and neither is stored or logged", async () => {
  const upstream = await plainUpstream();
  const proxy = await proxyFor(upstream.url, { token: "dummy-token-3" });
  const headers = { "x-goog-api-key": "dummy-key-2", "x-keepfold-token": "dummy-token-3" };
  await proxy.call(`/_token/dummy-token-3${PATHS.gemini}?key=dummy-key-1`, history(40, "gemini"), headers);
  const { request } = upstream.seen[0];
  expect([request.url, request.headers["x-goog-api-key"]]).toEqual([`${PATHS.gemini}?key=dummy-key-1`, "dummy-key-2"]);
  expect(request.rawHeaders.join()).not.toContain("dummy-token");
  await proxy.close();
  const stored = readdirSync(dirname(proxy.db)).map((name) => readFileSync(join(dirname(proxy.db), name), "latin1"));
  expect(stored.join()).toContain("Audit the ledger");
  expect(stored.join() + proxy.logged()).not.toContain("dummy-");
  expect(proxy.logged()).toContain('"outcome":"folded"');
  expect(proxy.logged()).not.toContain("ledger");
});

test("the command refuses to start where it would have to guess or would be open", async () => {
  const { url } = await plainUpstream();
  const { run } = workspace({ KEEPFOLD_DB: "proxy.db" });
  const cases = {
    proxy: "--upstream",
    "proxy --upstream localhost:8000": "an http or https URL",
    [`proxy --upstream ${url.replace("//", "//me:secret@")}`]: "no password",
    [`proxy --upstream ${url} --host 0.0.0.0`]: "set KEEPFOLD_TOKEN",
    [`proxy --upstream ${url} --summarizer nobody:model`]: "provider:model",
    [`proxy --upstream ${url} --budget 0`]: "budget",
  };
  for (const [args, why] of Object.entries(cases)) {
    const { code, stderr } = await run(args);
    expect([code, stderr]).toEqual([2, expect.stringContaining(why)]);
    expect(stderr).not.toContain("secret");
  }
});
