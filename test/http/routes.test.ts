import { expect, it } from "vitest";
import { KeepfoldError } from "../../src/error.js";
import { ROUTES } from "../../src/http/routes.js";
import type { Api } from "../../src/service/api.js";
import * as schema from "../../src/service/api.js";
import { onEachDatabase } from "../support/databases.js";
import { converse, expectRefusal, folded, SCOPE, serve, turn } from "./support.js";

onEachDatabase((fresh) => {
  it("carries a session from its opening to its erasure", async () => {
    const { api } = await serve({ db: await fresh() });
    await converse(api, "chat", 5);
    const page = schema.turnsPage.parse(await api.turns("chat", { limit: 2, after: 1 }));
    expect([page.turns.map(({ seq }) => seq), page.next]).toEqual([[2, 3], 3]);

    expect(schema.requested.parse(await api.compact("chat")).run?.memoryVersion).toBe(1);
    await folded(api, "chat");
    expect(await api.memory("chat")).toMatchObject({ version: 2, text: expect.stringContaining("zeppelin") });
    expect(await api.context("chat", { budget: 4000 })).toMatchObject({ memoryVersion: 2 });

    const { hits } = await api.search("chat", { q: "rudder & hangar?", limit: 1 });
    expect(hits).toHaveLength(1);
    expect((await api.read("chat", hits[0]?.ref ?? -1, { offset: 4 })).text).toMatch(/^zeppelin/);

    expect(await api.clear("chat")).toEqual({ memoryVersion: 3 });
    expect(await api.eraseSession("chat")).toBeUndefined();
    await expect(api.memory("chat")).rejects.toMatchObject({ code: "NOT_FOUND" });
  });
});

it("keeps apart ids and keys with slashes, spaces, escapes and other scripts", async () => {
  const { api, service } = await serve();
  const ids = ["a/b", "a%2Fb", "a%252Fb", "a b", "a+b", "a/turns", "../x", "a?b#c", "100%", "a\\b", "会話 🚀", "é"];
  for (const id of ids) {
    expect((await api.openSession(id, SCOPE)).id).toBe(id);
    expect(await api.append(id, turn(id), id)).toEqual({ seq: 1, created: true });
    expect(await service.tenant().append(id, turn(id), id)).toEqual({ seq: 1, created: false });
  }
});

it("erases a scope whose names need escaping, and no other", async () => {
  const { api } = await serve();
  const where = { agent: "a&b=c", subject: "案件 +7", user: "100%" };
  await api.openSession("one", where);
  await api.openSession("two", SCOPE);
  await api.eraseScope(where);
  await expect(api.memory("one")).rejects.toMatchObject({ code: "NOT_FOUND" });
  await api.memory("two");
});

it("reads JSON whatever the Content-Type", async () => {
  const { request } = await serve();
  const body = Buffer.from(JSON.stringify(SCOPE));
  for (const type of [undefined, "text/plain", "application/x-www-form-urlencoded"]) {
    const headers = type ? { "content-type": type } : undefined;
    expect((await request("/v1/sessions/a", { method: "PUT", body, headers })).status).toBe(200);
  }
});

it("refuses in one shape, with a fitting status", async () => {
  const { api, request } = await serve();
  await converse(api, "a", 1);
  for (const body of ["", "{", "null", "[]", '{"messages":[]}', '{"messages":[1]}', Buffer.from([34, 255, 34])]) {
    await expectRefusal(request("/v1/sessions/a/turns", { method: "POST", body }), 400, "INVALID_INPUT");
  }
  for (const rest of ["turns?limit=0", "turns?limit=0x10", "context?budget=", "recall", "recall/x", "recall/-1"]) {
    await expectRefusal(request(`/v1/sessions/a/${rest}`), 400, "INVALID_INPUT");
  }
  await expectRefusal(request("/v1/sessions/a%00/memory"), 400, "INVALID_INPUT");
  await expectRefusal(request("/v1/scopes?agent=intake", { method: "DELETE" }), 400, "INVALID_INPUT");
  await expectRefusal(request("/v1/sessions/b/memory"), 404, "NOT_FOUND");
  await expectRefusal(request("/v1/sessions/a/recall/99999999999"), 404, "NOT_FOUND");
  await expectRefusal(request("/v1/sessions/a/context?budget=1"), 422, "OVER_BUDGET");
  const body = JSON.stringify({ ...SCOPE, user: "bob" });
  await expectRefusal(request("/v1/sessions/a", { method: "PUT", body }), 409, "CONFLICT");
});

it("has no route that launches the compactor", async () => {
  const { api, request } = await serve();
  await converse(api, "a", 1);
  const init = { method: "POST", body: JSON.stringify({ kind: "compact" }) };
  for (const path of ["/v1/fold", "/v1/sessions/a/runs"]) await expectRefusal(request(path, init), 404, "NOT_FOUND");
  expect(await api.runs("a")).toEqual({ runs: [] });
});

it.each([
  [new TypeError('private.ts choked on "zeppelin"'), 500],
  [new KeepfoldError("UNAVAILABLE", "private host is down"), 503],
  [Object.assign(new Error("private shutdown"), { code: "57P01" }), 503],
  [new Error("Connection terminated in private"), 503],
])("tells only the log about %s", async (error, status) => {
  const { request, lines } = await serve({ tenant: () => ({ memory: () => Promise.reject(error) }) as unknown as Api });
  const response = await request("/v1/sessions/a/memory");
  expect(await response.clone().text()).not.toContain("private");
  await expectRefusal(response, status, "UNAVAILABLE");
  expect(lines.join()).toContain("private");
  expect(lines.join()).not.toContain("zeppelin");
});

it("is healthy, with no token, only while the database answers", async () => {
  const { url, service } = await serve();
  expect(await (await fetch(`${url}/healthz`)).json()).toEqual({ status: "ok" });
  await service.close();
  await expectRefusal(fetch(`${url}/healthz`), 503, "UNAVAILABLE");
});

it("describes every route in OpenAPI", async () => {
  const { url } = await serve();
  const document = await (await fetch(`${url}/openapi.json`)).json();
  for (const [operationId, { path, method }] of Object.entries(ROUTES)) {
    expect(document).toMatchObject({ openapi: "3.1.0", paths: { [path]: { [method]: { operationId } } } });
  }
  const turns = ["paths", "/v1/sessions/{id}/turns"];
  const body = [...turns, "post", "requestBody", "content", "application/json", "schema"];
  expect(document).toHaveProperty([...body, "properties", "messages", "items", "type"], "object");
  expect(document).toHaveProperty([...turns, "get", "parameters", 1, "schema", "maximum"], 1000);
});
