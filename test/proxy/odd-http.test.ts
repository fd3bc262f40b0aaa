import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { history, PATHS, proxyFor } from "./rig.js";

/** A proxy before an upstream that is a bare socket, which `answer` is given on a request's first bytes. */
async function bare() {
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket);
    socket.on("close", () => sockets.delete(socket)).on("error", () => undefined);
    socket.once("data", () => upstream.answer(socket));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const upstream = { sockets, answer: (_: Socket): unknown => undefined };
  const proxy = await proxyFor(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);

  function post(path: string, body: string, length = body.length) {
    const client = connect(Number(new URL(proxy.url).port), "127.0.0.1");
    onTestFinished(() => void client.destroy());
    client.write(`POST ${path} HTTP/1.1\r\nhost: localhost\r\ncontent-length: ${length}\r\n\r\n${body}`);
    return client;
  }
  return { upstream, proxy, post };
}

const SHORT = JSON.stringify(history(1));
const PATIENT = { timeout: 20_000 };

test("answers that are odd but legal pass", async () => {
  const { upstream, proxy } = await bare();
  const filename = `attachment; filename="${Buffer.from("€.txt").toString("latin1")}"`;
  const cases: [method: string, answer: string, status: number, body: string, headers?: object][] = [
    ["POST", "103 Early Hints\n\nHTTP/1.1 200 OK\ncontent-length: 2\n\n{}", 200, "{}"],
    ["POST", "204 No Content\n\n", 204, ""],
    ["POST", "200 OK\n\nuntil the end", 200, "until the end"],
    ["POST", "200 OK\ntransfer-encoding: chunked\ntrailer: x-sum\n\n2\n{}\n0\nx-sum: 1\n\n", 200, "{}"],
    ["GET", "304 Not Modified\ncontent-length: 50\n\n", 304, ""],
    ["HEAD", "200 OK\ncontent-length: 50\n\n", 200, "", { "content-length": "50" }],
    ["GET", "200 OK\nx-name: \xe9\nx-name: \xff\n\n{}", 200, "{}", { "x-name": "\xe9, \xff" }],
    [
      "GET",
      `200 OK\ncontent-length: 1\ncontent-disposition: ${filename}\n\na`,
      200,
      "a",
      { "content-disposition": filename },
    ],
  ];
  for (const [method, answer, status, body, headers = {}] of cases) {
    const closing = answer.replace(/(?<=[2-5]\d\d [\w ]+\n)/, "connection: close\n");
    upstream.answer = (socket) => socket.end(`HTTP/1.1 ${closing}`.replaceAll("\n", "\r\n"), "latin1");
    const got = await proxy.call(PATHS.anthropic, method === "POST" ? SHORT : undefined, {}, method);
    expect({ ...got, body: String(got.bytes) }, answer).toMatchObject({ status, body, headers });
  }
});

test("an upload that is answered or dropped early is read to its end, so that its client hears", async () => {
  const { upstream, post } = await bare();
  const refuse = (socket: Socket) => socket.pause().write("HTTP/1.1 401 No\r\ncontent-length: 0\r\n\r\n");
  for (const [answer, status] of [
    [refuse, "401"],
    [(socket: Socket) => socket.resetAndDestroy(), "502"],
  ] as const) {
    upstream.answer = answer;
    const client = post("/v1/files", "x".repeat(30_000_000));
    // As Python's clients do, it reads only once it has written everything.
    await once(client, "drain");
    expect(String(await once(client, "data"))).toContain(`HTTP/1.1 ${status}`);
  }
  for (const socket of upstream.sockets) socket.destroy();
});

test("a client that stops mid-upload, or while an error trickles in, leaves no socket open", async () => {
  const { upstream, post } = await bare();
  upstream.answer = (socket) => socket.write("HTTP/1.1 400 Bad\r\ncontent-length: 20\r\n\r\n{");
  for (const send of [() => post("/v1/files", "abc", 100), () => post(PATHS.anthropic, SHORT)]) {
    const client = send();
    await expect.poll(() => upstream.sockets.size, PATIENT).toBe(1);
    client.destroy();
    await expect.poll(() => [...upstream.sockets].filter(({ bytesRead }) => bytesRead), PATIENT).toEqual([]);
    for (const socket of upstream.sockets) socket.destroy();
    upstream.sockets.clear();
  }
});

test("a client that does not read holds the provider back", async () => {
  const { upstream, post } = await bare();
  const event = `data: {}\n\n:${" ".repeat(1_000_000)}\n`;
  let written = 0;
  upstream.answer = (socket) => {
    const write = () => ++written < 200 && socket.write(event, write);
    socket.write("HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n", write);
  };
  const client = post(PATHS.anthropic, SHORT);
  let before = 0;
  const isStill = () => {
    const gained = written - before;
    before = written;
    return written > 0 && gained === 0;
  };
  await expect.poll(isStill, { ...PATIENT, interval: 300 }).toBe(true);
  expect(written).toBeLessThan(100);
  client.resume();
  await expect.poll(() => written, PATIENT).toBe(200);
  client.destroy();
});
