import { describe, expect, it } from "vitest";
import { compact } from "../../src/index.js";
import { textOf } from "../support/checks.js";
import { png, prose } from "../support/conversation.js";
import { filler, foldEveryWay, keptCounts } from "../support/fixtures.js";
import { violations } from "../support/wire-rules.js";

const user = (...parts: object[]) => ({ role: "user", parts });
const model = (...parts: object[]) => ({ role: "model", parts });
const call = (name: string, args = {}) => ({ functionCall: { name, args } });
const response = (name: string, output: unknown) => ({ functionResponse: { name, response: { output } } });
const task = user({ text: "Find out why the export is slow." });
const work = (name: string, steps = 16) => filler("gemini", name, steps);
const thoughtSignature = "c2ln".repeat(40);

describe("calls without ids", () => {
  const twice = (seed: number) => [
    model(call("read", { seed }), call("read", { seed: -seed })),
    user(response("read", prose(seed, 100)), response("read", prose(-seed, 100))),
  ];

  it("pair by name and position, at every cut", async () => {
    const steps = Array.from({ length: 20 }, (_, seed) => twice(seed));
    const results = await foldEveryWay("gemini", { contents: [task, ...steps.flat()] });
    expect(keptCounts(results, steps[18] ?? [])).toEqual([0, 2]);
  });

  it("get a missing response in its call's position, with no invented id", async () => {
    const partly = [model(call("list"), call("read")), user(response("read", "text")), model({ text: "Done." }), task];
    const { request } = await compact({ contents: [task, ...work("a", 40), ...partly] }, { budget: 8000 });
    const missing = { functionResponse: { name: "list", response: { error: expect.stringContaining("no result") } } };
    expect(request.contents.at(-3)).toEqual(user(missing, response("read", "text")));
  });
});

describe("thought signatures", () => {
  it("stay on their parts, an empty text included", async () => {
    const signed = model({ text: "Planning.", thought: true }, { ...call("read"), thoughtSignature }, call("list"));
    const newest = [signed, user(response("read", prose(1, 1500)), response("list", "a.ts"))];
    const closing = model({ text: "Done." }, { text: "", thoughtSignature });
    for (const { request } of await foldEveryWay("gemini", { contents: [task, ...work("a"), ...newest] })) {
      expect(request.contents.at(-2)).toBe(signed);
    }
    const results = await foldEveryWay("gemini", { contents: [task, ...work("a"), closing, task] });
    expect(keptCounts(results, [closing])).toEqual([1]);
  });

  it("protect a call's arguments from being cut: its frame is folded instead", async () => {
    const signed = model({ ...call("write", { content: prose(1, 4000) }), thoughtSignature });
    const { request, report } = await compact(
      { contents: [task, signed, user(response("write", "ok"))] },
      { budget: 1500 },
    );
    expect(request.contents).toHaveLength(1);
    expect(report.warnings).toContainEqual(expect.stringContaining("newest frame"));
  });

  it("are not demanded of an older protected step by moving it into the current turn", async () => {
    const unsigned = [model(call("activate_skill")), user(response("activate_skill", "Run the linter."))];
    const step = (seed: number) => [
      model({ ...call("read"), thoughtSignature }),
      user(response("read", prose(seed, 900))),
    ];
    const contents = [task, ...unsigned, model({ text: "Loaded." }), task, ...[1, 2, 3, 4, 5, 6].flatMap(step)];
    expect(keptCounts(await foldEveryWay("gemini", { contents }), unsigned)).toEqual([0]);
  });
});

it("joins a streamed response whose call follows its text in a turn of its own", async () => {
  const split = [model({ text: "Reading." }), model(call("read")), user(response("read", "text"))];
  const { request } = await compact({ contents: [task, ...work("a", 40), ...split] }, { budget: 8000 });
  expect(request.contents.at(-2)).toEqual(model({ text: "Reading." }, call("read")));
  expect(violations("gemini", request)).toEqual([]);
});

it("keeps a structured response an object when it is shortened", async () => {
  const rows = Array.from({ length: 300 }, (_, id) => ({ id, note: prose(id, 10) }));
  const { request } = await compact(
    { contents: [task, model(call("query")), user(response("query", rows))] },
    { budget: 1500 },
  );
  expect(request.contents.at(-1)).toEqual(user(response("query", expect.stringContaining("cut by keepfold"))));
});

it("reads and writes snake case", async () => {
  const step = (seed: number, words: number) => [
    model({ function_call: { name: "read", args: { seed } }, thought_signature: thoughtSignature }),
    user({ function_response: { name: "read", response: { output: prose(seed, words) } } }),
  ];
  const image = { inline_data: { mime_type: "image/png", data: png(800, 600, 300_000) } };
  const contents = [user({ text: "Look." }, image), ...step(1, 500), ...step(2, 3000)];
  const input = { system_instruction: { parts: [{ text: prose(3, 200) }] }, contents };
  const { request, report } = await compact(input, { budget: 2000 });
  expect(report.before.tokens).toBeLessThan(10_000);
  expect(report.parts.system).toBeGreaterThan(200);
  expect(request.contents.slice(1)).toEqual([
    contents.at(-2),
    user({ function_response: { name: "read", response: { output: expect.stringContaining("cut by keepfold") } } }),
  ]);
});

describe("the SDK's parameters", () => {
  it("have their system, tools and output limit read from config", async () => {
    const tools = [{ functionDeclarations: [{ name: "read", description: prose(2, 300) }] }];
    const config = { systemInstruction: prose(1, 200), tools, maxOutputTokens: 60_000 };
    const input = { model: "gemini-2.5-flash", config, contents: [task, ...work("a")] };
    const { request, report } = await compact(input, { budget: 3000 });
    expect(request.config).toBe(config);
    expect(report.parts.system).toBeGreaterThan(200);
    expect(report.parts.tools).toBeGreaterThan(300);
    const { budget, window = 0 } = (await compact(input)).report;
    expect(budget).toBe(Math.floor((window - 60_000) * 0.95));
  });

  it("may give contents as a string, or turns without a role", async () => {
    const { request } = await compact({ contents: prose(1, 3000) }, { budget: 1000 });
    expect(request.contents).toContain("cut by keepfold");
    const roleless = await compact({ contents: [{ parts: [{ text: "Go." }] }, ...work("a")] }, { budget: 1500 });
    expect(textOf(roleless.request.contents[0])).toContain("Go.");
  });

  it.each([
    ["one turn", task],
    ["one part", { text: "Go." }],
    ["a list of parts", [{ text: "Look." }, { inlineData: { mimeType: "image/png", data: png(8, 8) } }]],
    ["a list of strings", ["Look.", "Then answer."]],
  ])("may give contents as %s", async (_, contents) => {
    const input = { model: "gemini-2.5-flash", contents };
    expect((await compact(input)).request).toBe(input);
  });
});
