import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { history, JSON_TYPE, PATHS, plainUpstream, proxyFor, SSE_TYPE, sse } from "./rig.js";

/** One frame of raw blocks, since Node 20 cannot write zstd. */
function zstd(data: Buffer): Buffer {
  const frame = [Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x00, 0x50])];
  for (let at = 0; at < data.length; at += 65_536) {
    const block = data.subarray(at, at + 65_536);
    const header = Buffer.alloc(3);
    header.writeUIntLE((block.length << 3) | Number(at + block.length === data.length), 0, 3);
    frame.push(header, block);
  }
  return Buffer.concat(frame);
}

describe("what needs no fold goes byte for byte", () => {
  test("a short history, another path, a history that the provider holds, and what is no history", async () => {
    const upstream = await plainUpstream();
    const proxy = await proxyFor(upstream.url);
    const long = JSON.stringify(history(40), null, 1);
    const cases = [
      [PATHS.anthropic, `${JSON.stringify(history(2), null, 3).replace("1024", "1024.0")}\r\n`],
      ["/v1/messages/count_tokens?beta=true", long],
      ["/v1/threads/thread_1/messages", long],
      ["/v1/responses", JSON.stringify({ ...history(40, "openai-responses"), previous_response_id: "resp_1" })],
      [PATHS.anthropic, '{"messages": ['],
      [PATHS.anthropic, "[]"],
      [PATHS["openai-chat"], '{"messages": [7]}'],
    ];
    for (const [path, body] of cases) {
      expect((await proxy.call(path, body)).status).toBe(200);
      expect([upstream.seen.at(-1)?.request.url, String(upstream.seen.at(-1)?.body)]).toEqual([path, body]);
    }
    await proxy.call("/v1/models?limit=1&x=%7B");
    expect(upstream.seen.at(-1)?.request).toMatchObject({ method: "GET", url: "/v1/models?limit=1&x=%7B" });
  });

  test("headers both ways, errors and redirects included", async () => {
    const upstream = await plainUpstream((response) =>
      response.writeHead(429, ["X-Odd", "1", "set-cookie", "a=1", "set-cookie", "b=2", "retry-after", "3"]).end("slow"),
    );
    const proxy = await proxyFor(upstream.url);
    const sent = { "x-api-key": "dummy", "anthropic-beta": "a,b", "X-New": "é", connection: "x-hop", "x-hop": "1" };
    const answer = await proxy.call(PATHS.anthropic, history(40), sent);
    expect(answer).toMatchObject({ status: 429, headers: { "x-odd": "1", "set-cookie": ["a=1", "b=2"] } });
    expect(String(answer.bytes)).toBe("slow");
    const { headers } = upstream.seen[0].request;
    expect(headers).toMatchObject({ "x-api-key": "dummy", "anthropic-beta": "a,b", host: new URL(upstream.url).host });
    expect(headers).not.toHaveProperty("x-hop");

    upstream.respond = (response) => response.writeHead(307, { location: `${upstream.url}/elsewhere` }).end();
    expect((await proxy.call(PATHS.anthropic, history(1))).status).toBe(307);
    expect(upstream.seen).toHaveLength(2);
  });

  test("the upstream's own path comes first, and its version is not doubled", async () => {
    const upstream = await plainUpstream();
    const proxy = await proxyFor(`${upstream.url}/gateway/v1/`);
    for (const path of ["/v1/models", "/models"]) await proxy.call(path);
    expect(upstream.seen.map(({ request }) => request.url)).toEqual(["/gateway/v1/models", "/gateway/v1/models"]);
  });
});

test("a folded request says what it saved, and keeps long numbers and unknown fields", async () => {
  const upstream = await plainUpstream();
  const proxy = await proxyFor(upstream.url);
  const body = JSON.stringify({ ...history(40), future: { a: 1 } }).replace('"part-39.txt"', "12345678901234567891");
  const { headers } = await proxy.call(PATHS.anthropic, body);
  expect(headers["x-keepfold-outcome"]).toBe("folded");
  expect(Number(headers["x-keepfold-tokens-before"])).toBeGreaterThan(10_000);
  expect(Number(headers["x-keepfold-tokens-after"])).toBeLessThanOrEqual(4000);
  expect(String(upstream.seen[0].body)).toContain('"path":12345678901234567891');
  expect(upstream.last().future).toEqual({ a: 1 });
});

test("compressed requests are folded, or go compressed as they came", async () => {
  const upstream = await plainUpstream();
  const proxy = await proxyFor(upstream.url, { maxBody: 1_000_000 });
  await proxy.call(PATHS.anthropic, history(40));
  const folded = upstream.last();
  for (const [name, compress] of Object.entries({
    gzip: gzipSync,
    deflate: deflateSync,
    br: brotliCompressSync,
    zstd,
  })) {
    const headers = { "content-encoding": name };
    await proxy.call(PATHS.anthropic, compress(Buffer.from(JSON.stringify(history(40)))), headers);
    expect(upstream.last()).toEqual(folded);
    expect(upstream.seen.at(-1)?.request.headers).not.toHaveProperty("content-encoding");
    const short = compress(Buffer.from(JSON.stringify(history(1))));
    await proxy.call(PATHS.anthropic, short, headers);
    expect(upstream.seen.at(-1)).toMatchObject({ body: short, request: { headers } });
  }

  const sent = upstream.seen.length;
  const huge = " ".repeat(5_000_000);
  for (const [body, headers] of [
    [gzipSync(huge), { "content-encoding": "gzip" }],
    [huge.slice(0, 1_000_001), { connection: "keep-alive" }],
  ] as const) {
    expect((await proxy.call(PATHS.anthropic, body, headers)).json().error.type).toBe("request_too_large");
  }
  expect(upstream.seen).toHaveLength(sent);
});

test("a compressed answer passes unchanged, and is still read", async () => {
  const refusal = gzipSync('{"error":{"message":"prompt is too long: 3000 tokens > 2000 maximum"}}');
  const accepted = gzipSync(sse({ type: "message_start", message: { usage: { input_tokens: 777 } } }));
  const upstream = await plainUpstream((response) => {
    const isFirst = upstream.seen.length === 1;
    response.writeHead(isFirst ? 400 : 200, { ...(isFirst ? JSON_TYPE : SSE_TYPE), "content-encoding": "gzip" });
    response.end(isFirst ? refusal : accepted);
  });
  const proxy = await proxyFor(upstream.url);
  expect(await proxy.call(PATHS.anthropic, history(6))).toMatchObject({ status: 200, bytes: accepted });
  await expect.poll(proxy.logged).toContain('"prompt":777');

  upstream.respond = (response) => response.writeHead(200, { ...SSE_TYPE, "content-encoding": "gzip" }).end("not gzip");
  expect(String((await proxy.call(PATHS.anthropic, history(1))).bytes)).toBe("not gzip");
});

describe("a stream", () => {
  async function streaming(path: string, body: object, first: string) {
    let source!: ServerResponse;
    const upstream = await plainUpstream((response) => {
      source = response;
      response.writeHead(200, SSE_TYPE).write(first);
    });
    const proxy = await proxyFor(upstream.url);
    const client = await proxy.open(path, body);
    const chunks = client[Symbol.asyncIterator]();
    const next = async () => String((await chunks.next()).value);
    expect(await next()).toBe(first);
    return { source, client, next, proxy, upstream };
  }

  test("reaches the client piece by piece, and the client's hanging up reaches the provider", async () => {
    const { source, client, next } = await streaming(PATHS.anthropic, history(40), sse({ type: "message_start" }));
    for (const piece of ['data: {"half', '":"é"}\n', "\n: comment\n\n"]) {
      source.write(piece);
      expect(await next()).toBe(piece);
    }
    client.destroy();
    await once(source, "close");
    expect(source.writableEnded).toBe(false);
  });

  test("that breaks off does not look complete", async () => {
    const { source, next } = await streaming(PATHS.anthropic, history(1), sse({ type: "message_start" }));
    source.destroy();
    await expect(next()).rejects.toThrow("aborted");
  });

  test("that overflows after its opening has gone out passes as it is, and teaches the next request", async () => {
    const body = history(9, "openai-responses");
    const { source, next, proxy, upstream } = await streaming("/v1/responses", body, sse({ type: "response.created" }));
    const error = sse({ type: "error", error: { code: "context_length_exceeded" } });
    source.end(error);
    expect(await next()).toBe(error);
    await next();
    upstream.respond = (response) => response.end("{}");
    expect((await proxy.call("/v1/responses", body)).headers["x-keepfold-outcome"]).toBe("folded");
  });

  test("goes on while a large request is folded", async () => {
    const { source, next, proxy, upstream, client } = await streaming(PATHS.anthropic, history(1), sse({ a: 1 }));
    upstream.respond = (response) => response.end("{}");
    const large = proxy.call(PATHS.anthropic, history(3000));
    let passed = 0;
    for (; upstream.seen.length === 1; passed++) {
      source.write(": tick\n");
      await next();
    }
    expect((await large).status).toBe(200);
    // A fold on the streaming thread lets through only as many as the body has chunks.
    expect(passed).toBeGreaterThan(200);
    client.destroy();
  });
});

test("a client that gives up on a silent provider ends the provider's request", async () => {
  let ended = false;
  const upstream = await plainUpstream((response) => response.on("close", () => (ended = true)));
  const proxy = await proxyFor(upstream.url);
  const giveUp = new AbortController();
  const call = fetch(proxy.url + PATHS.anthropic, {
    method: "POST",
    body: JSON.stringify(history(1)),
    signal: giveUp.signal,
  });
  await expect.poll(() => upstream.seen, { timeout: 20_000 }).toHaveLength(1);
  giveUp.abort();
  await expect(call).rejects.toThrow();
  await expect.poll(() => ended).toBe(true);
});

test("a provider that is down, and a request that cannot fit, get errors in the provider's own shape", async () => {
  const upstream = await plainUpstream();
  const proxy = await proxyFor(upstream.url, { options: { budget: 300, pins: ["rule ".repeat(2000)] } });
  const errors = async (steps: number) => {
    const apis = ["anthropic", "openai-chat", "gemini"] as const;
    return Promise.all(apis.map(async (api) => (await proxy.call(PATHS[api], history(steps, api))).json()));
  };
  expect(await errors(5)).toMatchObject([
    { type: "error", error: { type: "invalid_request_error", message: expect.stringContaining("prompt is too long") } },
    { error: { type: "invalid_request_error", code: "context_length_exceeded" } },
    { error: { code: 400, status: "INVALID_ARGUMENT" } },
  ]);
  expect(upstream.seen).toEqual([]);
  upstream.stop();
  expect(await errors(0)).toMatchObject([
    { error: { type: "api_error", message: expect.stringContaining("ECONNREFUSED") } },
    { error: { type: "server_error" } },
    { error: { code: 502 } },
  ]);
});

test("retries are bounded, each is smaller, and the provider's last word reaches the client", async () => {
  const refusal = '{"error":{"message":"Input is too long for requested model"}}';
  const upstream = await plainUpstream((response) => response.writeHead(400, JSON_TYPE).end(refusal));
  const proxy = await proxyFor(upstream.url, { options: { budget: 150_000 } });
  expect(String((await proxy.call(PATHS.anthropic, history(300))).bytes)).toBe(refusal);
  const sizes = upstream.seen.map(({ body }) => body.length);
  expect(sizes).toHaveLength(4);
  expect(sizes).toEqual([...new Set(sizes)].sort((a, b) => b - a));
  await proxy.close();
  expect(proxy.logged()).not.toContain("learned a limit");
});
