import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import Sqlite from "better-sqlite3";
import { sql } from "kysely";
import { describe, expect, it, onTestFinished } from "vitest";
import { createCompactor } from "../../src/index.js";
import { databaseOf, openStore } from "../../src/recall/store.js";
import type { Db } from "../../src/store/database.js";
import { workspace } from "../http/processes.js";
import { converse, expectRefusal, folded, serve, TOKEN, turn } from "../http/support.js";
import { refusal } from "../support/checks.js";
import { prose } from "../support/conversation.js";
import { freshDatabase } from "../support/databases.js";
import { body, history, open, options } from "../support/recall.js";

const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const request = body(history("ann"));

/** SQLite then answers as it does on a full disk. A limit below the file's size stands for that size. */
const limitPages = (db: Db, pages: number) => sql.raw(`pragma max_page_count = ${pages}`).execute(db);

function lock(file: string) {
  const other = new Sqlite(file);
  onTestFinished(() => void other.close());
  other.exec("begin immediate");
  return () => void other.exec("rollback");
}

describe("a full disk", () => {
  it.skipIf(process.platform === "win32").each(["-o out.json", "--db keepfold.db -o /dev/null"])(
    "makes the command with %s fail in one line, and leaves the old output",
    (flags) => {
      const { cwd } = workspace();
      writeFileSync(join(cwd, "in.json"), JSON.stringify(request));
      writeFileSync(join(cwd, "out.json"), "old");
      const script = `ulimit -f 4; exec "$0" "$1" compact in.json --budget 5k ${flags}`;
      const { status, stderr } = spawnSync("sh", ["-c", script, process.execPath, MAIN], { cwd, encoding: "utf8" });
      expect([status, stderr]).toEqual([1, expect.stringMatching(/^keepfold: cannot .*(out\.json|keepfold\.db).*\n$/)]);
      expect(readFileSync(join(cwd, "out.json"), "utf8")).toBe("old");
      expect(readdirSync(cwd).filter((name) => name.endsWith(".tmp"))).toEqual([]);
    },
  );

  it("makes the store refuse the fold, which is made whole once there is room", async () => {
    const store = await open(await freshDatabase("sqlite"));
    const db = databaseOf(store)?.db as Db;
    const compactor = createCompactor({ ...options, store });
    await limitPages(db, 1);
    const error = await refusal(compactor.prepare(request));
    expect(error).toMatchObject({ code: "UNAVAILABLE", message: expect.stringContaining("full") });
    await limitPages(db, 1e6);
    const { fold, report } = await compactor.prepare(request);
    expect(report.outcome).toBe("folded");
    expect(await store.search(fold, "ann0found")).toHaveLength(1);
  });

  it("makes the service refuse turns and still give its context, then go on without a gap", async () => {
    const { api, service, request } = await serve();
    await converse(api, "s", 2);
    await limitPages(service.database.db, 1);
    const big = turn(prose(1, 8000));
    await expectRefusal(
      request("/v1/sessions/s/turns", { method: "POST", body: JSON.stringify(big) }),
      503,
      "UNAVAILABLE",
    );
    expect((await api.context("s")).messages).toHaveLength(4);
    await limitPages(service.database.db, 1e6);
    expect(await api.append("s", big)).toEqual({ seq: 3, created: true });
    await folded(api, "s");
  });
});

describe("a database that another process has locked", () => {
  it("can still be opened and searched", async () => {
    const { cwd, run } = workspace();
    writeFileSync(join(cwd, "in.json"), JSON.stringify(request));
    await run("compact in.json --budget 5k --db keepfold.db");
    lock(join(cwd, "keepfold.db"));
    expect(await run("recall search ann0found")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("ann0found"),
    });
  });

  it("makes the service refuse a turn and lose none", async () => {
    const db = await freshDatabase("sqlite");
    const { api, service } = await serve({ db });
    await converse(api, "s", 1);
    await sql`pragma busy_timeout = 20`.execute(service.database.db);
    const unlock = lock(db);
    expect(await refusal(api.append("s", turn("Two."), "two"))).toMatchObject({ code: "UNAVAILABLE" });
    expect((await api.context("s")).messages).toHaveLength(2);
    unlock();
    expect(await api.append("s", turn("Two."), "two")).toEqual({ seq: 2, created: true });
  });
});

describe("a damaged database", () => {
  const damages: Record<string, (bytes: Buffer) => Buffer> = {
    "that is another kind of file": () => Buffer.from(prose(1, 2000)),
    "that is cut short": (bytes) => bytes.subarray(0, bytes.length / 2),
    "whose pages are overwritten": (bytes) => Buffer.from(bytes).fill(0x55, 4096),
  };

  it.each(Object.entries(damages))("%s is refused by name, and left as it is", async (_, damage) => {
    const { cwd, run } = workspace();
    const file = join(cwd, "keepfold.db");
    const store = await openStore(file);
    await createCompactor({ ...options, store }).prepare(request);
    await store.close();
    const damaged = damage(readFileSync(file));
    writeFileSync(file, damaged);

    expect(await refusal(openStore(file))).toMatchObject({ code: "UNAVAILABLE" });
    const { code, stderr } = await run("serve --port 0");
    expect([code, stderr]).toEqual([1, expect.stringMatching(/^keepfold: .*keepfold\.db.*(malformed|not a database)/)]);
    expect(readFileSync(file).equals(damaged)).toBe(true);
  });
});

it("a slow client holds up no other, and a body that never ends is not stored", async () => {
  const { api, url } = await serve();
  await converse(api, "s", 1);
  const begin = async (text: string) => {
    const json = JSON.stringify(turn(text));
    const socket = connect(Number(new URL(url).port), "127.0.0.1");
    onTestFinished(() => void socket.destroy());
    const head = `POST /v1/sessions/s/turns HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${TOKEN}`;
    await new Promise((sent) =>
      socket.write(`${head}\r\nContent-Length: ${json.length}\r\n\r\n${json.slice(0, -1)}`, sent),
    );
    return socket;
  };
  const [slow, gone] = [await begin("Slow."), await begin("Gone.")];
  await api.append("s", turn("Quick."));
  gone.destroy();
  slow.write("}");
  expect(String(await once(slow, "data"))).toMatch(/^HTTP\/1.1 200/);
  const { turns } = await api.turns("s", { after: 1 });
  expect(turns.map(({ messages }) => messages)).toEqual([turn("Quick.").messages, turn("Slow.").messages]);
});
