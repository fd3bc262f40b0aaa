import { expect, it, onTestFinished } from "vitest";
import { createFirstKey, createKey, listKeys, revokeKey } from "../../src/http/keys.js";
import { ROUTES } from "../../src/http/routes.js";
import { openDatabase } from "../../src/store/database.js";
import { onEachDatabase } from "../support/databases.js";
import { converse, expectRefusal, folded, SCOPE, serve, TOKEN, turn } from "./support.js";

onEachDatabase((fresh) => {
  it("answers for another tenant's session exactly as for one that does not exist", async () => {
    const { api, service, request } = await serve({ db: await fresh() });
    const { token } = await createKey(service.database.db, "other");
    const probe = async () => {
      const answers = [];
      for (const { method, path, body } of Object.values(ROUTES)) {
        if (method === "put" || !path.includes("{id}")) continue;
        const target = `${path.replace("{id}", "chat").replace("{ref}", "0")}?q=zeppelin`;
        const response = await request(target, { method, body: body && JSON.stringify(turn("Hi")) }, token);
        expect(response.status).toBe(404);
        answers.push(await response.text());
      }
      return answers;
    };
    const before = await probe();
    await converse(api, "chat", 3);
    expect(await probe()).toEqual(before);
    expect((await api.turns("chat")).turns).toHaveLength(3);
  });

  it("shares nothing between tenants that use the same id and scope", async () => {
    const { api, as, service } = await serve({ db: await fresh() });
    const other = as((await createKey(service.database.db, "other")).token);
    await converse(api, "chat", 5);
    await api.compact("chat");
    await folded(api, "chat");

    await other.openSession("chat", SCOPE);
    expect(await other.context("chat")).toEqual({ messages: [], memoryVersion: 1 });
    expect(await other.runs("chat")).toEqual({ runs: [] });
    expect(await other.search("chat", { q: "zeppelin" })).toEqual({ hits: [] });
    await expect(other.read("chat", 0)).rejects.toMatchObject({ code: "NOT_FOUND" });
    await other.eraseScope(SCOPE);
    expect((await api.memory("chat")).text).toContain("zeppelin");
  });

  it("stores no token, and refuses one from the moment it is revoked", async () => {
    const { as, service } = await serve({ db: await fresh() });
    const { db } = service.database;
    const { id, token } = await createKey(db, "acme");
    expect(JSON.stringify(await db.selectFrom("api_keys").selectAll().execute())).not.toContain(token.slice(-32));
    await as(token).openSession("a", SCOPE);
    await revokeKey(db, id);
    await expect(as(token).memory("a")).rejects.toMatchObject({ code: "UNAUTHORIZED" });
    await expect(revokeKey(db, id)).rejects.toMatchObject({ code: "NOT_FOUND" });
  });

  it("makes one first key among many that ask together", async () => {
    const database = await openDatabase(await fresh());
    onTestFinished(() => database.close());
    const tokens = await Promise.all(Array.from({ length: 6 }, () => createFirstKey(database)));
    expect(tokens.filter(Boolean)).toHaveLength(1);
    expect(await listKeys(database.db)).toHaveLength(1);
  });
});

it("wants a token on every route", async () => {
  const { url } = await serve();
  for (const { method, path } of [...Object.values(ROUTES), { method: "get", path: "/metrics" }]) {
    for (const authorization of ["", "Bearer", TOKEN, `Basic ${TOKEN}`, `Bearer ${TOKEN}x`]) {
      const response = await fetch(url + path.replace(/\{\w+\}/g, "1"), { method, headers: { authorization } });
      expect(response.headers.get("www-authenticate")).toBe("Bearer");
      await expectRefusal(response, 401, "UNAUTHORIZED");
    }
  }
});

it("shows metrics to the operator's tenants alone", async () => {
  const { request, service } = await serve();
  const statusFor = async (tenant: string) =>
    (await request("/metrics", {}, (await createKey(service.database.db, tenant)).token)).status;
  expect([await statusFor("default"), await statusFor("metrics"), await statusFor("acme")]).toEqual([200, 200, 401]);
});
