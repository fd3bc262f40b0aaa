import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { actorOfKey } from "../src/http/keys.js";
import { compact } from "../src/index.js";
import { purge } from "../src/proxy/purge.js";
import { createService } from "../src/service/index.js";
import { readAll, throughProxy, WORKER } from "./fixtures/stored/look.mjs";
import { PATIENT } from "./http/support.js";
import { textOf } from "./support/checks.js";
import { freshDatabase } from "./support/databases.js";
import { open } from "./support/recall.js";

const FIXTURES = join(import.meta.dirname, "fixtures", "stored");
/** Far more than the history needs, so that a fold which is not found cannot be made anew in its place. */
const budget = 100_000;

describe.each(readdirSync(FIXTURES).filter((name) => /^\d+$/.test(name)))("what version %s stored", (version) => {
  const read = (name: string) => JSON.parse(readFileSync(join(FIXTURES, version, name), "utf8"));
  const { keys, served, body, proxied, request } = read("expected.json");

  async function openCopy() {
    const db = await freshDatabase("sqlite");
    copyFileSync(join(FIXTURES, version, "keepfold.db"), db);
    const service = await createService({ db });
    onTestFinished(() => service.close());
    return { db, service, api: service.tenant("acme") };
  }

  it("gives the same record, context, memory, runs, worker and receipt, to the same keys", async () => {
    const { service, api } = await openCopy();
    expect(await readAll(api)).toMatchObject(served);
    const { db } = service.database;
    expect(await actorOfKey(db, keys.owner.token)).toEqual({ tenant: "acme", keyId: keys.owner.id });
    expect(await actorOfKey(db, keys.worker.token)).toMatchObject({ as: { ...WORKER, carrier: "new" } });
  });

  it("knows its idempotency keys, and folds on from its memory", async () => {
    const { service, api } = await openCopy();
    const { messages } = served.sessions.first.turns.turns[0];
    expect(await api.append("first", { messages }, "key-1")).toEqual({ seq: 1, created: false });
    await service.startWorker();
    await api.append("second", { messages: [{ role: "user", content: "Sum up." }] });
    await api.compact("second");
    await expect.poll(async () => (await api.memory("second")).text, PATIENT).toMatch(/locker 1.*locker 4/s);
  });

  it("gives the proxy the same request, and still holds its originals and exchanges", async () => {
    const { db, service } = await openCopy();
    expect(await throughProxy(db, budget, [body])).toEqual([proxied]);
    expect(textOf(proxied)).toContain("<keepfold-note>");
    const store = await open(db);
    expect(await store.search({ conversation: "keepfold proxy" }, "door_2")).toHaveLength(1);
    // Two exchanges from then, and the one above.
    expect(await purge(service.database, Date.now() + 1)).toMatchObject({ histories: 1, requests: 3 });
  });

  it("gives the same request from its fold as JSON, and folds on from it", async () => {
    const fold = read("fold.json");
    expect((await compact(body, { budget, fold })).request).toEqual(request);
    expect(textOf(request)).toMatch(/<keepfold-note>.*cut by keepfold/s);
    const longer = { ...body, messages: [...body.messages, { role: "assistant", content: "word ".repeat(2000) }] };
    expect((await compact(longer, { budget: 1500, fold })).fold?.note).toContain("Check locker 1");
  });
});
