import { once } from "node:events";
import { createServer } from "node:http2";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import {
  BedrockRuntimeClient,
  type ContentBlock,
  ConverseCommand,
  type ConverseCommandInput,
  type Message,
} from "@aws-sdk/client-bedrock-runtime";
import { describe, expect, it, onTestFinished } from "vitest";
import { compact, createCompactor } from "../../src/index.js";
import { RECALL_TOOL, recallTool } from "../../src/recall/index.js";
import { textOf, throughJson } from "../support/checks.js";
import { png, prose } from "../support/conversation.js";
import { filler, foldEveryWay, keptCounts } from "../support/fixtures.js";
import { open } from "../support/recall.js";
import { recount } from "../support/recount.js";
import { violations } from "../support/wire-rules.js";

const user = (...content: ContentBlock[]): Message => ({ role: "user", content });
const assistant = (...content: ContentBlock[]): Message => ({ role: "assistant", content });
const use = (toolUseId: string) => ({ toolUse: { toolUseId, name: "Read", input: { path: toolUseId } } });
const result = (toolUseId: string, text: string) => ({ toolResult: { toolUseId, content: [{ text }] } });
const image = (bytes: Uint8Array): ContentBlock => ({ image: { format: "png", source: { bytes } } });
const pixels = (width: number, height: number) => new Uint8Array(Buffer.from(png(width, height), "base64"));
const point = { cachePoint: { type: "default" } } as const;
const task = user({ text: "Find out why the export is slow." });
const work = (name: string, steps = 16) => filler("bedrock", name, steps) as unknown as Message[];
const modelId = "us.anthropic.claude-sonnet-4-5-20250929-v1:0";

describe("a cache point", () => {
  const [small, large] = [result("a", "ok"), result("b", prose(1, 5000))];
  const history = (...last: ContentBlock[]) => [task, ...work("a"), assistant(use("a"), use("b")), user(...last)];

  it.each([
    ["comes", [small, large], [small, point, large]],
    ["goes", [small, point, large], [small, large]],
    ["moves", [small, point, large], [small, large, point]],
  ])("that %s leaves the fold and its cuts as they were", async (_, before, after) => {
    const compactor = createCompactor({ budget: 3000 });
    const first = await compactor.prepare(history(...before));
    expect(first.report.messages.at(-1)?.fate).toBe("shortened");
    const cut = first.request.at(-1)?.content?.findLast((block) => block.toolResult);
    const remembered = await compactor.prepare(history(...after));
    const handedBack = await compact(history(...after), { budget: 3000, fold: throughJson(first.fold) });
    for (const { request, report } of [remembered, handedBack]) {
      expect(report.outcome).toBe("reused");
      expect(request.at(-1)?.content).toEqual(after.map((block) => (block === large ? cut : block)));
    }
  });

  it("costs nothing in the system prompt, the tools or a message", async () => {
    const tokens = async (...marks: (typeof point)[]) => {
      const system = [{ text: "Be brief." }, ...marks];
      const toolConfig = { tools: [recallTool("bedrock"), ...marks] };
      const { report } = await compact({ modelId, system, toolConfig, messages: [user({ text: "Go." }, ...marks)] });
      return report.after.tokens;
    };
    expect(await tokens(point)).toBe(await tokens());
  });
});

describe("bytes", () => {
  const history = (block: ContentBlock) => [user({ text: "Look." }, block), ...work("a")];

  it("are priced and known as their base64 is", async () => {
    const asText = image(png(800, 600) as never);
    const [fromBytes, fromText] = await Promise.all(
      [image(pixels(800, 600)), asText].map((block) => compact(history(block), { budget: 2000 })),
    );
    expect(fromBytes?.report.before).toEqual(fromText?.report.before);
    expect(fromBytes?.fold).toEqual(fromText?.fold);
    expect((await compact(history(image(pixels(801, 600))), { budget: 2000 })).fold?.seen).not.toEqual(
      fromBytes?.fold?.seen,
    );
  });

  it("are not counted as text in a block that is not known", async () => {
    const block = { hologram: { source: { bytes: new Uint8Array(30_000) } } } as never;
    const { report } = await compact({ modelId, messages: [user({ text: "Look." }, block)] }, { tokenizer: "o200k" });
    expect(report.after.tokens).toBeLessThan(8000);
  });

  it("of an image may be 3.75 MB at most", async () => {
    const heavy = new Uint8Array(4_000_000);
    heavy.set(pixels(10, 10));
    const { request } = await compact({ modelId, messages: [user({ text: "Look." }, image(heavy))] });
    expect(request.messages[0]?.content?.[1]).toEqual({ text: "[image of 10×10 pixels removed by keepfold]" });
  });
});

it.each([
  [modelId, 200_000],
  [`arn:aws:bedrock:us-east-1:123456789012:inference-profile/${modelId}`, 200_000],
  ["us-gov.anthropic.claude-sonnet-4-5-20250929-v1:0", 200_000],
  ["us.amazon.nova-pro-v1:0", 300_000],
  ["meta.llama3-3-70b-instruct-v1:0", 128_000],
])("takes the budget from %s and its output limit", async (modelId, window) => {
  const { report } = await compact({ modelId, inferenceConfig: { maxTokens: 8000 }, messages: [task] });
  expect(report).toMatchObject({ format: "bedrock", budget: (window - 8000) * 0.95 });
});

describe("roles", () => {
  const mend = async (...newest: Message[]) => {
    const { request, report } = await compact([task, ...work("a", 60), ...newest], { budget: 12_000 });
    expect(violations("bedrock", request)).toEqual([]);
    expect(report.repairs.map(({ fault }) => fault)).toContain("repeated-role");
    return request;
  };
  const [one, two] = [{ text: "One." }, { text: "Two." }];
  const reply = assistant({ text: "[keepfold: no reply was recorded]" });

  it("are made to alternate by joining neighbours", async () => {
    const answers = [result("a", "A."), result("b", "B.")];
    const split = [assistant(use("a")), assistant(use("b")), ...answers.map((block) => user(block))];
    expect((await mend(...split, assistant(one), user(one), user(two))).slice(-4)).toEqual([
      assistant(use("a"), use("b")),
      user(...answers),
      assistant(one),
      user(one, two),
    ]);
  });

  it("keep results apart from the user's words, and media within a message's limit", async () => {
    const album = user(one, ...Array.from({ length: 11 }, () => image(pixels(8, 8))));
    expect((await mend(assistant(use("a")), user(two))).slice(-2)).toEqual([reply, user(two)]);
    expect((await mend(assistant(one), album, album)).slice(-3)).toEqual([album, reply, album]);
  });
});

it("renames a call whose id repeats, with its result", async () => {
  const again = [assistant(use("x")), user(result("x", "X."))];
  const { request } = await compact([task, ...work("a", 60), ...again, ...again], { budget: 12_000 });
  expect(request.at(-1)).toEqual(user(result("x_again1", "X.")));
  expect(violations("bedrock", request)).toEqual([]);
});

it("removes signed and redacted reasoning from before a fold, except the newest, and keeps unsigned reasoning", async () => {
  const thoughts: ContentBlock[] = [
    { reasoningContent: { reasoningText: { text: "Hm.", signature: "c2ln" } } },
    { reasoningContent: { redactedContent: new Uint8Array(9) } },
    { reasoningContent: { reasoningText: { text: "Unsigned." } } },
  ];
  const step = (id: string) => [assistant(...thoughts, use(id)), user(result(id, "ok"))];
  const messages = [task, ...work("a", 60), ...step("x"), ...step("y")];
  const { request } = await compact({ modelId, messages }, { budget: 12_000 });
  expect(request.messages.at(-4)?.content).toEqual([thoughts[2], use("x")]);
  expect(request.messages.at(-2)).toBe(messages.at(-2));
});

it("cuts a JSON result into text, and a guarded text where it stands", async () => {
  const rows = { toolResult: { toolUseId: "a", content: [{ json: { rows: prose(1, 5000) } }] } };
  const cutRows = await compact([task, assistant(use("a")), user(rows)], { budget: 1500 });
  const cut = expect.stringContaining("cut by keepfold");
  expect(cutRows.request.at(-1)).toEqual(user(result("a", cut)));
  const guarded = (text: string) => user({ guardContent: { text: { text, qualifiers: ["query"] } } });
  expect((await compact([guarded(prose(1, 5000))], { budget: 1500 })).request).toEqual([guarded(cut)]);
});

it("keeps a server tool's call and result whole, or folds both", async () => {
  const searched = assistant(
    { toolUse: { ...use("s").toolUse, type: "server_tool_use" } },
    result("s", prose(1, 100)),
    { text: "Found." },
  );
  const results = await foldEveryWay("bedrock", { messages: [task, ...work("a"), searched, task] });
  expect(keptCounts(results, [searched])).toEqual([0, 1]);
  expect(results.flatMap(({ report }) => report.repairs)).toEqual([]);
});

it("removes citations of a document that is folded, and keeps the words", async () => {
  const document = user({ text: "Read it." }, { document: { name: "Spec", source: { text: prose(1, 300) } } });
  const content = [{ text: "It says so." }];
  const citations = [{ location: { documentChar: { documentIndex: 0, start: 0, end: 9 } } }];
  const cited = assistant({ citationsContent: { content, citations } });
  const { request } = await compact([document, ...work("a", 60), cited, task], { budget: 12_000 });
  expect(request.at(-2)).toEqual(assistant({ citationsContent: { content } }));
});

it("adds cached tokens to a response's and a stream's usage", async () => {
  const usage = { inputTokens: 10, cacheReadInputTokens: 4000, cacheWriteInputTokens: 990, outputTokens: 5 };
  for (const response of [{ usage }, { metadata: { usage } }]) {
    const compactor = createCompactor();
    await compactor.prepare({ modelId, messages: [task, ...work("a")] });
    expect(compactor.observe(response)).toEqual({ used: true, promptTokens: 5000 });
  }
});

it("runs a loop through the AWS SDK, with a moving cache point, an image and recall", async () => {
  const received: ConverseCommandInput[] = [];
  const server = createServer(async (request, response) => {
    const body = (await json(request)) as ConverseCommandInput;
    const message = assistant(use(`call${received.push(body)}`));
    const usage = { inputTokens: 5, cacheReadInputTokens: Math.round(recount(body) * 1.3), outputTokens: 9 };
    response.end(JSON.stringify({ output: { message }, stopReason: "tool_use", usage }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const credentials = { accessKeyId: "dummy", secretAccessKey: "dummy" };
  const client = new BedrockRuntimeClient({ endpoint, credentials, region: "us-east-1", defaultsMode: "standard" });
  onTestFinished(() => {
    client.destroy();
    server.close();
  });

  const store = await open(":memory:");
  const compactor = createCompactor({ budget: 6000, store });
  const messages = [user({ text: "Look." }, image(pixels(64, 48)))];
  const results = [];
  for (let n = 1; n <= 40; n++) {
    const marked = messages.with(-1, user(...(messages.at(-1)?.content ?? []), point));
    const prepared = await compactor.prepare({
      modelId,
      toolConfig: { tools: [recallTool("bedrock")] },
      messages: marked,
    });
    const response = await client.send(new ConverseCommand(prepared.request));
    compactor.observe(response);
    messages.push(response.output?.message as Message, user(result(`call${n}`, `${prose(n, 250)} ticket${n}`)));
    results.push(prepared);
  }

  expect(received[0]?.messages?.[0]?.content?.[1]).toEqual(image(png(64, 48) as never));
  for (const body of received) {
    expect(violations("bedrock", { modelId, ...body })).toEqual([]);
    expect(body.messages?.at(-1)?.content?.at(-1)).toEqual(point);
  }
  const folds = results.filter(({ report }) => report.outcome === "folded").length;
  expect(folds).toBeGreaterThan(1);
  expect(folds).toBeLessThan(7);
  expect(results.at(-1)?.report.after.precision).toBe("calibrated");
  expect(textOf(received.at(-1)?.messages?.[0])).toContain(RECALL_TOOL);
  expect(await store.recall(results.at(-1)?.fold, { query: "ticket3" })).toContain("ticket3");
});
