import { expect, it, onTestFinished } from "vitest";
import { onEachDatabase } from "../support/databases.js";
import { scriptedReply } from "../support/strict-provider/agent.js";
import { startStrictProvider } from "../support/strict-provider/index.js";
import { apis } from "../support/strict-provider/sdk-clients.js";
import { expectSteady, spawnProxy, textOf, WINDOW, watchedAgent } from "./sdk-harness.js";

onEachDatabase((freshDatabase) => {
  async function setUp() {
    const db = await freshDatabase();
    const provider = await startStrictProvider({ reply: scriptedReply, window: WINDOW });
    onTestFinished(provider.close);
    async function startProxy() {
      const proxy = await spawnProxy(provider.url, db);
      onTestFinished(proxy.kill);
      return proxy;
    }
    return { provider, startProxy };
  }

  it("forwards the same prompt after the proxy is killed and started again", async () => {
    const { provider, startProxy } = await setUp();
    const first = await startProxy();
    // Stopped before any fold, just after one, and with the next nearly due.
    const sessions = apis.flatMap((api) =>
      [11, 16, 22].map((steps) => ({ steps, ...watchedAgent(provider, { api, url: first.url }) })),
    );
    for (const { agent, steps } of sessions) {
      await agent.run(steps);
      await agent.send();
    }
    await first.kill();

    const { url } = await startProxy();
    for (const { agent, seen, steps } of sessions) {
      agent.url = url;
      await agent.run(12);
      expect(textOf(seen()[steps + 1]), `${agent.model} at step ${steps}`).toBe(textOf(seen()[steps]));
      expectSteady(seen(), 1);
    }
  });

  it("does not repeat a refusal of stale thinking in another process", async () => {
    const { provider, startProxy } = await setUp();
    const [one, other] = await Promise.all([startProxy(), startProxy()]);
    const { agent, seen } = watchedAgent(provider, { api: "anthropic", url: one.url });
    await agent.run(3);
    agent.system += " Today is Tuesday.";
    await agent.run(2);
    agent.url = other.url;
    await agent.run(3);
    expectSteady(seen().slice(-5), 0);
  });

  it("holds the prefix still over two processes that alternate, or get each request at once", async () => {
    const { provider, startProxy } = await setUp();
    const [one, other] = await Promise.all([startProxy(), startProxy()]);
    for (const api of apis) {
      const alternating = watchedAgent(provider, { api, url: one.url, stream: true });
      const racing = watchedAgent(provider, { api, url: one.url });
      for (let step = 0; step < 36; step++) {
        alternating.agent.url = step % 2 ? one.url : other.url;
        await alternating.agent.step();
        await Promise.all([{ ...racing.agent, url: other.url }.send(), racing.agent.step()]);
        const [first, second] = racing.seen().slice(-2);
        expect(textOf(second), `${api} at step ${step}`).toBe(textOf(first));
      }
      expectSteady(alternating.seen(), 2);
      expectSteady(racing.seen(), 2);
    }
  });
});
