import { expect, onTestFinished, vi } from "vitest";
import { createService } from "../../src/service/index.js";

export const WHERE = { agent: "support", subject: "matter:7", user: "u1" };

/** A service with small thresholds, and the session `s` open. */
export async function start(db: string, options = {}, { worker = true } = {}) {
  const events = [];
  const service = await createService({
    db,
    minTurns: 4,
    retryMs: 10,
    onEvent: (event) => events.push(event),
    ...options,
  });
  onTestFinished(() => service.close());
  if (worker) await service.startWorker();
  const api = service.tenant();
  await api.openSession("s", WHERE);
  return { service, api, events };
}

export const turn = (mark: string) => ({
  messages: [
    { role: "user", content: `Please file <${mark}>.` },
    { role: "assistant", content: "It is filed." },
  ],
});

/** Appends the turns `id + from` to `id + to`. */
export async function say(api, id: string, from: number, to: number) {
  for (let n = from; n <= to; n++) await api.append(id, turn(`${id}${n}`), `key${n}`);
}

export const marksIn = (value: unknown) =>
  Array.from(JSON.stringify(value).matchAll(/<([a-z]\d+)>/g), (match) => match[1]);
export const until = <Value>(check: () => Promise<Value> | Value) =>
  vi.waitFor(check, { timeout: 20_000, interval: 10 });
export const statuses = async (api, id = "s") => (await api.runs(id)).runs.map(({ status }) => status);
export const untilRuns = (api, expected: string[], id = "s") =>
  until(async () => expect(await statuses(api, id)).toEqual(expected));

/** Lists every mark that it has been given, so that a turn folded twice or never shows. */
export async function* listing({ prior, sessions }) {
  const marks = [...marksIn(prior?.text ?? ""), ...marksIn(sessions)];
  yield { type: "progress" };
  yield {
    type: "memory.folded",
    fold_text: `Filed: ${marks.map((mark) => `<${mark}>`).join(" ")}`,
    fold_token_count: null,
  };
}

/** A compactor whose calls each wait to be let through. */
export function held() {
  const calls = [];
  let isOpen = false;
  async function* compactor(input) {
    if (!isOpen) await new Promise((release) => calls.push({ input, release }));
    yield* listing(input);
  }
  const open = () => {
    isOpen = true;
    for (const { release } of calls) release();
  };
  return { compactor, calls, open, called: (times = 1) => until(() => expect(calls).toHaveLength(times)) };
}

/** A queue that delivers only what a test tells it to. */
export function manualQueue() {
  const sent = [];
  let handler = async (_: unknown) => {};
  const queue = {
    send: async (body) => void sent.push(body),
    async consume(handle) {
      handler = handle;
      return { stop: async () => {} };
    },
    close: async () => {},
  };
  return { queue, sent, deliver: (body) => handler(body) };
}
