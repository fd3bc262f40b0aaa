import type { IncomingMessage } from "node:http";
import { expect, it } from "vitest";
import { type ClientOptions, createClient, KeepfoldError } from "../../src/http/client.js";
import { mockServer, SCOPE, TOKEN, turn } from "./support.js";

type Step = "drop" | "silence" | { status: number; body?: string; retryAfter?: string };

/** A client of a server that takes these steps, and then succeeds. */
async function scripted(steps: Step[], options: Partial<ClientOptions> = {}) {
  const requests: IncomingMessage[] = [];
  const { url } = await mockServer((request, response) => {
    const step = steps[requests.push(request) - 1] ?? { status: 200, body: '{"seq":1}' };
    if (step === "drop") request.socket.destroy();
    else if (step !== "silence")
      response.writeHead(step.status, { "retry-after": step.retryAfter ?? "" }).end(step.body);
  });
  return { requests, api: createClient({ url: `${url}/base/`, token: TOKEN, ...options }) };
}

it("repeats an append under one key of its own making", async () => {
  const { api, requests } = await scripted(["drop", { status: 503 }, { status: 429, retryAfter: "1" }]);
  expect(await api.append("a", turn("Hi"))).toEqual({ seq: 1 });
  await api.append("a", turn("Hi"));
  const [first, ...keys] = requests.map(({ headers }) => headers["idempotency-key"]);
  expect(keys.map((key) => key === first)).toEqual([true, true, true, false]);
  expect(requests[0]?.url).toBe("/base/v1/sessions/a/turns");
});

it("repeats a clear or an erasure only where it cannot have happened", async () => {
  const { api, requests } = await scripted(["drop", { status: 503 }, { status: 429 }]);
  await expect(api.clear("a")).rejects.toMatchObject({ code: "UNAVAILABLE" });
  await expect(api.eraseScope(SCOPE)).rejects.toMatchObject({ code: "UNAVAILABLE" });
  await api.clear("a");
  expect(requests).toHaveLength(4);
});

it("throws the server's code and message, at once", async () => {
  const error = { code: "CONFLICT", message: "taken" };
  const { api } = await scripted([{ status: 409, body: JSON.stringify({ error }) }]);
  const thrown = await api.openSession("a", SCOPE).catch((reason) => reason);
  expect(thrown).toBeInstanceOf(KeepfoldError);
  expect(thrown).toMatchObject(error);
});

it.each<[string, Step[], Partial<ClientOptions>, string]>([
  ["after its retries", [{ status: 503 }, { status: 503 }], { retries: 1 }, "UNAVAILABLE"],
  ["on silence", ["silence"], { retries: 0, timeoutMs: 50 }, "UNAVAILABLE"],
  ["on a long Retry-After", [{ status: 429, retryAfter: "3600" }], {}, "RATE_LIMITED"],
  ["on a page that is not keepfold's", [{ status: 200, body: "<html>" }], {}, "UNAVAILABLE"],
])("gives up %s", async (_, steps, options, code) => {
  await expect((await scripted(steps, options)).api.memory("a")).rejects.toMatchObject({ code });
});

it("sends nothing that a URL or a header would change", async () => {
  const { api, requests } = await scripted([]);
  const invalid = { code: "INVALID_INPUT" };
  for (const id of ["", ".", "..", "\ud800"]) await expect(api.eraseSession(id)).rejects.toMatchObject(invalid);
  await expect(api.append("a", turn("Hi"), "key\n")).rejects.toMatchObject(invalid);
  await expect(api.append("a", { messages: [{ n: 1n }] })).rejects.toMatchObject(invalid);
  expect(requests).toEqual([]);
});

it.each([
  { url: "127.0.0.1:1" },
  { url: "http://u:secret@127.0.0.1" },
  { token: "" },
  { retries: -1 },
  { timeoutMs: 0 },
])("refuses the option %o", async (options) => {
  await expect(scripted([], options)).rejects.toMatchObject({ code: "INVALID_OPTION" });
});
