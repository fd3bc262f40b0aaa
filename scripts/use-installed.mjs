// Runs in a project that has installed keepfold: uses each entry point that its arguments name.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";

const body = JSON.parse(readFileSync("session.json", "utf8"));
const budget = 8000;
const expectNote = (sent) => assert.match(JSON.stringify(sent), /<keepfold-note>/);
const chat = Array.from({ length: 41 }, (_, at) => ({
  role: at % 2 ? "assistant" : "user",
  content: `Message ${at}. ${"There is more to say. ".repeat(100)}`,
}));

/** Runs `work` beside a server that answers with what it was sent. */
async function withEcho(work) {
  const server = createServer((request, response) => request.pipe(response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  await work(`http://127.0.0.1:${server.address().port}`).finally(() => server.close().closeAllConnections());
}

const expectFolded = async (send, url) =>
  expectNote(await (await send(`${url}/v1/messages`, { method: "POST", body: JSON.stringify(body) })).json());

const USES = {
  async "."({ compact }) {
    const { request } = await compact(body, { budget });
    expectNote(request);
    console.log(JSON.stringify(request));
  },
  async "./service"({ createService }) {
    const service = await createService({ db: "service.db" });
    await service.tenant().openSession("s", { agent: "a", subject: "b", user: "c" });
    assert.equal((await service.tenant().append("s", { messages: chat.slice(0, 1) })).seq, 1);
    await service.close();
  },
  "./client": ({ createClient }) =>
    withEcho(async (url) => {
      const scope = { agent: "a", subject: "b", user: "c" };
      assert.deepEqual(await createClient({ url, token: "dummy" }).openSession("s", scope), scope);
    }),
  async "./recall"({ openStore }) {
    const store = await openStore("recall.db");
    const { fold } = await (await import("keepfold")).compact(chat, { budget, store });
    assert.match(await store.recall(fold, { query: "Message 3" }), /Message 3/);
    await store.close();
  },
  "./handoff"({ createCapsule, renderCapsule }) {
    const observedAt = new Date().toISOString();
    const capsule = createCapsule({
      worker: { state: "AVAILABLE", checkpoint: { done: 1 } },
      pressure: { precision: "EXACT", source: "HOST_NATIVE", utilizationRatio: 0.9, provenance: "host", observedAt },
      prepareAtRatio: 0.8,
      ...{ swarmId: "s", workerId: "w", sourceEpoch: 1, transcript: body },
    });
    assert.match(renderCapsule(capsule), /CONTEXT_ONLY/);
  },
  "./fetch": ({ keepfoldFetch }) => withEcho((url) => expectFolded(keepfoldFetch({ budget }), url)),
  async "./ai-sdk"({ keepfold }) {
    const [{ generateText }, { MockLanguageModelV3 }] = [await import("ai"), await import("ai/test")];
    const usage = { inputTokens: {}, outputTokens: {} };
    const model = new MockLanguageModelV3({
      doGenerate: { content: [], finishReason: { unified: "stop" }, usage, warnings: [] },
    });
    await generateText({ model, messages: chat, prepareStep: keepfold({ budget }).prepareStep });
    expectNote(model.doGenerateCalls);
  },
  async "./langchain"({ keepfold }) {
    const [{ AIMessage, createAgent }, { fakeModel }] = [
      await import("langchain"),
      await import("@langchain/core/testing"),
    ];
    const model = fakeModel().respond((messages) => new AIMessage(messages[0].text));
    const { messages } = await createAgent({ model, middleware: [keepfold({ budget })] }).invoke({ messages: chat });
    expectNote(messages.at(-1).text);
  },
  async "./openai-agents"({ keepfold }) {
    const { Agent, assistant, Runner, setTracingDisabled, user } = await import("@openai/agents");
    const { assistantMessage, modelResponder, ScriptedModel } = await import("@openai/agents/testing");
    setTracingDisabled(true);
    const echo = modelResponder(({ request }) => [assistantMessage(JSON.stringify(request.input))]);
    const agent = new Agent({ name: "Echo", model: keepfold({ budget }).model(new ScriptedModel([echo])) });
    const input = chat.map(({ role, content }) => (role === "user" ? user : assistant)(content));
    expectNote((await new Runner().run(agent, input)).finalOutput);
  },
  proxy: () =>
    withEcho(async (upstream) => {
      const flags = ["--upstream", upstream, "--port", "0", "--budget", "8k", "--db", "proxy.db"];
      const child = spawn("node_modules/.bin/keepfold", ["proxy", ...flags], { stdio: ["ignore", "pipe", "ignore"] });
      const [url] = /http:\S+/.exec(await once(child.stdout, "data"));
      await expectFolded(fetch, url).finally(() => child.kill());
    }),
};

for (const name of process.argv.slice(2)) {
  await USES[name](name.startsWith(".") && (await import(`keepfold${name.slice(1)}`)));
}
