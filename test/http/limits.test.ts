import { expect, it } from "vitest";
import { createKey } from "../../src/http/keys.js";
import { rateLimiter } from "../../src/http/rate-limit.js";
import { expectRefusal, SCOPE, serve, turn } from "./support.js";

it.each(["declared", "chunked"])("takes a %s body up to the limit, and no more", async (kind) => {
  const { api, request } = await serve({ maxBody: 1000 });
  await api.openSession("a", SCOPE);
  const post = (bytes: number) => {
    const text = JSON.stringify(turn("Hi")).padEnd(bytes);
    const body = kind === "chunked" ? new Blob([text]).stream() : text;
    return request("/v1/sessions/a/turns", { method: "POST", body, duplex: "half" });
  };
  await expectRefusal(post(1001), 413, "INPUT_TOO_LARGE");
  await expectRefusal(post(9_000_000), 413, "INPUT_TOO_LARGE");
  expect(await (await post(1000)).json()).toEqual({ seq: 1, created: true });
});

it("limits each tenant's rate on its own, and says when to come back", async () => {
  const { api, as, request, service } = await serve({ rateLimit: 1 });
  await api.openSession("a", SCOPE);
  const refused = await request("/v1/sessions/a/memory");
  expect(refused.headers.get("retry-after")).toMatch(/^[1-9]\d*$/);
  await expectRefusal(refused, 429, "RATE_LIMITED");
  await as((await createKey(service.database.db, "other")).token).openSession("a", SCOPE);
  expect((await request("/healthz")).status).toBe(200);
});

it("refills a bucket steadily, up to a minute's worth", () => {
  let now = 0;
  const take = rateLimiter(2, () => now);
  expect([take("a"), take("a"), take("a")]).toEqual([0, 0, 30]);
  now = 30_001;
  expect([take("a"), take("a")]).toEqual([0, 30]);
  now = 3_600_000;
  expect([take("a"), take("a"), take("a")]).toEqual([0, 0, 30]);
});
