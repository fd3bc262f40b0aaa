import { once } from "node:events";
import { expect, it } from "vitest";
import { type JudgeAppOptions, judgeApp } from "../../src/http/judge-app.js";
import { engineCompactor, type FoldInput } from "../../src/service/index.js";
import { expectRefusal, listening, recordedLog, TOKEN, turn } from "./support.js";

const input: FoldInput = {
  runId: "run",
  capTokens: 500,
  prior: null,
  sessions: [{ id: "a", format: "openai-chat", ...turn("The zeppelin needs a new rudder.") }],
};

async function judge(options: Partial<JudgeAppOptions> = {}) {
  const { log } = recordedLog();
  const url = await listening(judgeApp({ compactor: engineCompactor(), log, maxBody: 1000, ...options }));
  return (init: RequestInit = {}) => fetch(`${url}/v1/fold`, { method: "POST", body: JSON.stringify(input), ...init });
}

const eventsOf = async (response: Response) =>
  (await response.text())
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

it("streams the engine's fold to the bearer of its token", async () => {
  const fold = await judge({ token: TOKEN });
  await expectRefusal(fold(), 401, "UNAUTHORIZED");
  const response = await fold({ headers: { authorization: `Bearer ${TOKEN}` } });
  expect(response.headers.get("content-type")).toBe("application/x-ndjson");
  expect(await eventsOf(response)).toMatchObject([
    { type: "memory.folded", fold_text: expect.stringContaining("zeppelin") },
  ]);
});

it("refuses bad input, a large body and, with no token, a web page", async () => {
  const fold = await judge();
  await expectRefusal(fold({ body: "{}" }), 400, "INVALID_INPUT");
  await expectRefusal(fold({ body: " ".repeat(1001) }), 413, "INPUT_TOO_LARGE");
  await expectRefusal(fold({ headers: { origin: "null" } }), 401, "UNAUTHORIZED");
});

it("ends with an error event, without internals, when the compactor throws", async () => {
  const fold = await judge({
    async *compactor() {
      yield { type: "progress" };
      throw new Error("private");
    },
  });
  expect(await eventsOf(await fold())).toEqual([
    { type: "progress" },
    { type: "error", message: expect.not.stringContaining("private") },
  ]);
});

it("aborts the compactor when the caller goes away", async () => {
  let seen: AbortSignal | undefined;
  const fold = await judge({
    async *compactor(_, { signal }) {
      seen = signal;
      await once(signal, "abort");
      yield { type: "progress" };
    },
  });
  const caller = new AbortController();
  const answer = fold({ signal: caller.signal }).catch(() => undefined);
  await expect.poll(() => seen?.aborted).toBe(false);
  caller.abort();
  await answer;
  await expect.poll(() => seen?.aborted).toBe(true);
});
