import { expect, it } from "vitest";
import { createFirstKey, createKey } from "../../src/http/keys.js";
import { ROUTES } from "../../src/http/routes.js";
import { SWARM_ROUTES } from "../../src/http/swarm-routes.js";
import type { SwarmApi } from "../../src/service/index.js";
import { converse, expectRefusal, serve } from "../http/support.js";
import { APPROVAL, CAPSULE, capsuleOf, enrol, moveTo, REF, settled } from "./support.js";

async function start(options = {}) {
  const server = await serve(options);
  const { db } = server.service.database;
  await enrol(server.service.tenant());
  const tokenOf = async (carrier: string, ref = REF) => (await createKey(db, "default", { ...ref, carrier })).token;
  return { ...server, db, tokenOf, on: async (carrier: string, ref = REF) => server.as(await tokenOf(carrier, ref)) };
}

const CALLS: Record<keyof SwarmApi, unknown[]> = {
  getWorker: [],
  updateWorker: [{ epoch: 1 }],
  saveCheckpoint: [{ epoch: 1, checkpoint: {} }],
  requestTransfer: ["a", moveTo("old")],
  getTransfer: ["a"],
  listTransfers: [],
  approveTransfer: ["a", APPROVAL],
  registerWorker: [{ carrier: "old" }],
  eraseWorker: [],
};
const attempt = (api: SwarmApi, method: string, ref = REF) => settled(api[method](ref, ...CALLS[method]));

it("keeps a worker's key from sessions, metrics and all other routes", async () => {
  const { api, request, tokenOf } = await start();
  await converse(api, "1", 1);
  const token = await tokenOf("old");
  const others = ["/metrics", "/v1/swarms/lockers", "/v1/future"].map((path) => ({ method: "get", path }));
  for (const { method, path } of [...Object.values(ROUTES), ...others]) {
    await expectRefusal(request(path.replace(/\{\w+\}/g, "1"), { method }, token), 403, "FORBIDDEN");
  }
  expect((await api.turns("1")).turns).toHaveLength(1);
});

it("keeps a worker's key from other workers, whether or not they exist", async () => {
  const { api, on } = await start();
  const neighbours = [
    { ...REF, workerId: "frontend" },
    { ...REF, swarmId: "other" },
  ];
  for (const ref of neighbours) await enrol(api, ref);
  const worker = await on("old");
  for (const ref of [...neighbours, { ...REF, workerId: "nobody" }]) {
    for (const method of Object.keys(CALLS)) expect(await attempt(worker, method, ref), method).toBe("FORBIDDEN");
  }
});

it("lets a carrier ask for itself alone, and only the owner approve", async () => {
  const { api, as, db, on } = await start();
  const [old, next, rival] = [await on("old"), await on("new"), await on("rival")];
  await next.requestTransfer(REF, "a", moveTo("new"));
  for (const worker of [old, next]) {
    expect(await settled(worker.requestTransfer(REF, "b", moveTo("rival")))).toBe("FORBIDDEN");
    for (const method of ["approveTransfer", "registerWorker", "eraseWorker"]) {
      expect(await attempt(worker, method)).toBe("FORBIDDEN");
    }
  }
  expect([await attempt(rival, "getTransfer"), await rival.listTransfers(REF)]).toEqual([
    "NOT_FOUND",
    { transfers: [] },
  ]);

  const { id, token } = await createKey(db, "default");
  const receipt = await as(token).approveTransfer(REF, "a", APPROVAL);
  expect(receipt.approvedBy).toBe(id);
  expect(await api.approveTransfer(REF, "a", APPROVAL)).toEqual(receipt);
  expect((await old.getTransfer(REF, "a")).receipt).toEqual(receipt);
  const writes = [old, rival, next].map((worker) => settled(worker.updateWorker(REF, { epoch: 2, state: "BUSY" })));
  expect(await Promise.all(writes)).toEqual(["STALE_EPOCH", "FORBIDDEN", "accepted"]);
});

it("shares no worker between tenants", async () => {
  const { api, as, db } = await start();
  const before = await api.getWorker(REF);
  const stranger = as((await createKey(db, "other")).token);
  for (const method of Object.keys(CALLS)) {
    const isOnItsOwn = method === "registerWorker" || method === "eraseWorker";
    expect(await attempt(stranger, method), method).toBe(isOnItsOwn ? "accepted" : "NOT_FOUND");
  }
  expect(await api.getWorker(REF)).toEqual(before);
});

it("erases a worker with its transfers and its keys, and no other's", async () => {
  const { api, db, on } = await start();
  const other = { ...REF, workerId: "frontend" };
  await enrol(api, other);
  const [old, neighbour] = [await on("old"), await on("old", other)];
  await api.requestTransfer(REF, "a", moveTo("new"));
  await api.eraseWorker(REF);
  expect(await db.selectFrom("transfers").selectAll().execute()).toEqual([]);
  await enrol(api);
  expect(await attempt(old, "updateWorker")).toBe("UNAUTHORIZED");
  expect(await attempt(neighbour, "updateWorker", other)).toBe("accepted");
});

it("takes names that need escaping", async () => {
  const { api, on } = await start();
  const ref = { swarmId: "a/b%2F 会話", workerId: "../transfers?x#" };
  const capsule = capsuleOf(ref);
  await enrol(api, ref);
  await (await on("https://chat.example/c/1", ref)).requestTransfer(
    ref,
    "a/approve",
    moveTo("https://chat.example/c/1", capsule),
  );
  expect(await api.approveTransfer(ref, "a/approve", { capsuleHash: capsule.hash })).toMatchObject({
    ...ref,
    epoch: 2,
  });
  expect(await settled(api.eraseWorker({ ...REF, workerId: ".." }))).toBe("INVALID_INPUT");
});

it("gives each refusal its status", async () => {
  const { request } = await start();
  const send = (method: string, path: string, body: unknown) =>
    request(`/v1/swarms/lockers/workers/backend${path}`, { method, body: JSON.stringify(body) });
  await expectRefusal(send("PATCH", "", { state: "BUSY" }), 400, "INVALID_INPUT");
  await expectRefusal(send("PATCH", "", { epoch: 0 }), 409, "STALE_EPOCH");
  await expectRefusal(send("PUT", "/transfers/a", moveTo("new", { ...CAPSULE, x: 1 })), 422, "CAPSULE_EXTRA_FIELD");
  expect((await send("PATCH", "", { epoch: 1, state: "BUSY" })).headers.get("cache-control")).toBe("no-store");
  await expectRefusal(send("PUT", "/transfers/a", moveTo("new")), 409, "HANDOFF_BLOCKED");
});

it("leaves the owner its requests when a worker has spent its own", async () => {
  const { api, on } = await start({ rateLimit: 1 });
  const worker = await on("old");
  expect([await attempt(worker, "getWorker"), await attempt(worker, "getWorker")]).toEqual([
    "accepted",
    "RATE_LIMITED",
  ]);
  expect(await attempt(api, "getWorker")).toBe("accepted");
});

it("still makes a first owner's key where workers have keys", async () => {
  const { service, tokenOf } = await start();
  await tokenOf("old");
  expect(await createFirstKey(service.database)).toMatch(/^kf_/);
});

it("wants a token on each of the swarm's routes, and describes each in OpenAPI", async () => {
  const { url, request } = await start();
  const document = await (await fetch(`${url}/openapi.json`)).json();
  for (const [operationId, { path, method }] of Object.entries(SWARM_ROUTES)) {
    expect(document.paths[path][method].operationId).toBe(operationId);
    const init = { method: method.toUpperCase() };
    await expectRefusal(request(path.replace(/\{\w+\}/g, "1"), init, "wrong"), 401, "UNAUTHORIZED");
  }
  const { schema } = document.paths[SWARM_ROUTES.requestTransfer.path].put.requestBody.content["application/json"];
  expect(schema.properties.capsule).toMatchObject({ additionalProperties: false, required: Object.keys(CAPSULE) });
});
