import { randomUUID } from "node:crypto";
import { SQS } from "@aws-sdk/client-sqs";
import { buildApp } from "fauxqs";
import { sql } from "kysely";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { postgresBinaries, startCluster } from "../../scripts/postgres-cluster.mjs";
import { freshDatabase, POSTGRES } from "../../test/support/databases.js";
import { openDatabase } from "../store/database.js";
import { openQueue } from "./open-queue.js";
import { locate } from "./sqs.js";

vi.stubEnv("AWS_ACCESS_KEY_ID", "dummy");
vi.stubEnv("AWS_SECRET_ACCESS_KEY", "dummy");
vi.stubEnv("AWS_EC2_METADATA_DISABLED", "true");
for (const name of ["AWS_PROFILE", "AWS_REGION", "AWS_SESSION_TOKEN"]) vi.stubEnv(name, undefined);

type Place = { db: string; sqs?: string };
const soon = <Value>(read: () => Value) => expect.poll(read, { timeout: 30_000 });
const ONE = { concurrency: 1 };

async function onSqs(): Promise<Place> {
  const app = buildApp({ logger: false });
  let ownUrl = "";
  // fauxqs knows a queue only by a URL under a made-up host name, and ours is reached by address.
  app.addHook("preHandler", async ({ body }) => {
    if (ownUrl) Object.assign(body as object, { QueueUrl: ownUrl });
  });
  const endpoint = await app.listen({ host: "127.0.0.1", port: 0 });
  onTestFinished(() => {
    app.server.closeAllConnections();
    return app.close();
  });
  const client = new SQS({ endpoint, region: "us-east-1" });
  // A poll that was given up may still be handed a message, which comes back only after this long.
  const { QueueUrl = "" } = await client.createQueue({
    QueueName: randomUUID(),
    Attributes: { VisibilityTimeout: "10" },
  });
  client.destroy();
  ownUrl = QueueUrl;
  return { db: ":memory:", sqs: endpoint + new URL(QueueUrl).pathname };
}

/** One process's connection to the queue. */
async function open({ db, sqs }: Place) {
  const errors: unknown[] = [];
  const got: unknown[] = [];
  const database = await openDatabase(db);
  const queue = await openQueue(database, sqs, (error) => errors.push(error));
  onTestFinished(() => queue.close().then(() => database.close()));
  return { queue, database, errors, got, collect: async (body: unknown) => void got.push(body) };
}

function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { opened, open };
}

function conformance(fresh: () => Promise<Place>) {
  it("carries JSON that was sent before or after a consumer started", async () => {
    const { queue, got, collect, errors } = await open(await fresh());
    const bodies = [{ text: "折りたたむ 🙂", nested: { none: null } }, [1, 2], "text"];
    await queue.send(bodies[0]);
    await queue.consume(collect, ONE);
    await soon(() => got).toHaveLength(1);
    for (const body of bodies.slice(1)) await queue.send(body);
    await soon(() => new Set(got)).toEqual(new Set(bodies));
    expect(errors).toEqual([]);
  });

  it("shares messages among connections", async () => {
    const place = await fresh();
    const [sender, one, other] = [await open(place), await open(place), await open(place)];
    for (const { queue } of [one, other]) await queue.consume(sender.collect, { concurrency: 3 });
    const numbers = Array.from({ length: 40 }, (_, at) => at);
    await Promise.all(numbers.map((number) => sender.queue.send(number)));
    await soon(() => sender.got.toSorted((a, b) => Number(a) - Number(b))).toEqual(numbers);
  });

  it("takes no more than its concurrency, leaving the rest to others", async () => {
    const place = await fresh();
    const [slow, quick, held] = [await open(place), await open(place), gate()];
    for (let number = 0; number < 7; number++) await slow.queue.send(number);
    await slow.queue.consume((body) => slow.collect(body).then(() => held.opened), { concurrency: 3 });
    onTestFinished(held.open);
    await soon(() => slow.got).toHaveLength(3);
    await quick.queue.consume(quick.collect, ONE);
    await soon(() => quick.got).toHaveLength(4);
    expect(slow.got).toHaveLength(3);
  });

  it("reports a handler's failure and goes on", async () => {
    const { queue, errors } = await open(await fresh());
    await queue.consume((body) => Promise.reject(body), ONE);
    for (const body of ["a", "b"]) await queue.send(body);
    await soon(() => errors.toSorted()).toEqual(["a", "b"]);
  });

  it("stops after the handler in progress, and takes nothing more", async () => {
    const { queue, got, collect } = await open(await fresh());
    const held = gate();
    const consumer = await queue.consume((body) => collect(body).then(() => held.opened), ONE);
    await queue.send("first");
    await soon(() => got).toEqual(["first"]);
    const stopped = consumer.stop().then(() => collect("stopped"));
    await queue.send("second");
    await collect("released");
    held.open();
    await stopped;
    await queue.consume(collect, ONE);
    await soon(() => got).toEqual(["first", "released", "stopped", "second"]);
  });

  it("stops an idle consumer quietly, however often it is told to, and hooks no signal", async () => {
    const hooks = process.listenerCount("SIGTERM");
    const { queue, got, collect, errors } = await open(await fresh());
    const consumer = await queue.consume(collect, { concurrency: 2 });
    await queue.send(1);
    await soon(() => got).toEqual([1]);
    expect(process.listenerCount("SIGTERM")).toBe(hooks);
    await Promise.all([consumer.stop(), consumer.stop(), queue.close()]);
    expect(errors).toEqual([]);
  });
}

describe("the embedded queue", () => {
  const fresh = async () => ({ db: await freshDatabase("sqlite") });
  conformance(fresh);

  it("removes what it handled, what failed and what it could not read", async () => {
    const { queue, database, errors } = await open(await fresh());
    await database.db.insertInto("queue").values({ body: "secret {", visible_at: 0 }).execute();
    for (const body of ["fails", "passes"]) await queue.send(body);
    await queue.consume(async (body) => (body === "fails" ? Promise.reject(body) : undefined), ONE);
    await soon(() => database.db.selectFrom("queue").selectAll().execute()).toEqual([]);
    expect(errors).toEqual([new Error("dropped a message that is not JSON"), "fails"]);
  });
});

describe("SQS", () => {
  conformance(onSqs);

  it.each([
    ["https://sqs.eu-west-2.amazonaws.com", "eu-west-2"],
    ["https://sqs.cn-north-1.amazonaws.com.cn", "cn-north-1"],
    ["https://vpce-0a1-b2.sqs.us-gov-west-1.vpce.amazonaws.com", "us-gov-west-1"],
    ["http://127.0.0.1:4566", "us-east-1"],
  ])("reads the endpoint and region from a queue at %s", (endpoint, region) => {
    expect(locate(`${endpoint}/123456789012/folds`)).toEqual({ endpoint, region });
  });

  it.each(["", "folds", "ftp://127.0.0.1/1/folds", "http://127.0.0.1", "http://127.0.0.1/1/folds.fifo"])(
    "refuses %j",
    (url) => expect(() => locate(url)).toThrow(expect.objectContaining({ code: "INVALID_OPTION" })),
  );

  it("names the package to install", async () => {
    const place = await onSqs();
    vi.doMock("@aws-sdk/client-sqs", () => Promise.reject(new Error("not installed")));
    onTestFinished(() => vi.doUnmock("@aws-sdk/client-sqs"));
    await expect(open(place)).rejects.toThrow("npm install @aws-sdk/client-sqs");
  });
});

describe.skipIf(!POSTGRES)("graphile-worker on PostgreSQL", () => {
  const fresh = async () => ({ db: await freshDatabase("postgres") });
  conformance(fresh);

  it("installs its schema once when several open it together", async () => {
    const place = await fresh();
    const opened = await Promise.all(Array.from({ length: 5 }, () => open(place)));
    expect(opened.flatMap(({ errors }) => errors)).toEqual([]);
  });

  it("removes what failed, and what a dead worker held", async () => {
    const { queue, database, errors } = await open(await fresh());
    await queue.send("abandoned");
    // As graphile-worker leaves it once the lock has run out.
    await sql`update keepfold_queue._private_jobs set attempts = 1`.execute(database.db);
    await queue.send("fails");
    await queue.consume((body) => Promise.reject(body), ONE);
    await soon(async () => (await sql`select id from keepfold_queue.jobs`.execute(database.db)).rows).toEqual([]);
    expect(errors).toEqual(["fails"]);
  });

  it.skipIf(!postgresBinaries())("outlives a crash of the database in the middle of a job", async () => {
    const cluster = await startCluster();
    onTestFinished(cluster.remove);
    const { queue, got, collect, errors } = await open({ db: cluster.url });
    await queue.consume((body) => (body === "crash" ? cluster.crash() : collect(body)), { concurrency: 2 });
    await queue.send("crash");
    // The second error comes from a new pool of workers, which could not start either.
    await soon(() => errors.length).toBeGreaterThan(1);
    await cluster.start();
    await queue.send("after");
    await soon(() => got).toEqual(["after"]);
  });
});
