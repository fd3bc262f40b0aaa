import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { compact, createCompactor, KeepfoldError } from "../src/index.js";
import { refusal, textOf, throughJson } from "./support/checks.js";
import { formats, listOf, png, prose, say, step, toRequest, user } from "./support/conversation.js";
import { reads } from "./support/fixtures.js";

const budget = 1500;
const hello = { role: "user", content: "Hello." };
const nested = (depth: number) => Array.from({ length: depth }).reduce<unknown>((inner) => [inner], "deep");
const entries = [
  ["compact", (input: unknown, options = {}) => compact(input as object, { budget, ...options })],
  ["prepare", (input: unknown, options = {}) => createCompactor({ budget }).prepare(input as object, options)],
] as const;

describe.each(entries)("%s", (_, run) => {
  it.each([
    [null, "got null"],
    ["Hello.", "got string"],
    [{ prompt: "Hello." }, "no `messages`, `input` or `contents`"],
    [{ messages: "Hello." }, "`messages` must be a list"],
    [{ contents: 7 }, "`contents` must be a list"],
    [[hello, null], "messages[1]: it is not an object"],
    [{ messages: [{ role: "system", content: "Hi." }, hello, { content: "Hi." }] }, "messages[2]: it has no role"],
    [{ messages: [{ role: "user", content: 7 }] }, "messages[0]: content must be a string or a list"],
    [{ input: [{ role: "user", content: ["Hi."] }] }, "input[0]: content[0] must be an object"],
  ])("refuses %j, naming the cause and the place", async (input, why) => {
    expect(await refusal(run(input))).toMatchObject({ code: "INVALID_INPUT", message: expect.stringContaining(why) });
  });

  it.each([[[]], [{ messages: [] }], [{ contents: [] }], [[{ role: "system", content: "Hi." }]]])(
    "passes %j through",
    async (input) => {
      expect((await run(input)).request).toBe(input);
    },
  );

  const circular: Record<string, unknown> = { ...hello };
  circular.self = circular;

  it.each([
    ["a message nested 100,000 deep", [hello, { ...hello, extra: nested(100_000) }]],
    ["a first message nested 100,000 deep", [{ ...hello, extra: nested(100_000) }]],
    ["tools nested 100,000 deep", { messages: [hello], tools: nested(100_000) }],
    ["a system prompt nested 100,000 deep", { model: "claude-opus-5", messages: [hello], system: nested(100_000) }],
    ["a message that holds itself", [circular]],
    ["more than a million messages", Array(1_000_001).fill(hello)],
  ])("refuses %s as too large", async (_, input) => {
    expect(await refusal(run(input))).toMatchObject({ code: "INPUT_TOO_LARGE" });
  });

  it.each([
    ["the first message", [{ ...hello, id: 1n }]],
    ["a later message", [hello, { ...hello, id: 1n }]],
    ["the tools", { messages: [hello], tools: [{ id: 1n }] }],
  ])("refuses a value that is not JSON in %s", async (_, input) => {
    expect(await refusal(run(input))).toMatchObject({ code: "INVALID_INPUT" });
  });

  it("folds a call whose arguments, as text, are nested 100,000 deep", async () => {
    const args = `{"a":${"[".repeat(100_000)}${"]".repeat(100_000)}}`;
    const call = { id: "c", type: "function", function: { name: "Write", arguments: args } };
    const input = [
      hello,
      { role: "assistant", tool_calls: [call] },
      { role: "tool", tool_call_id: "c", content: "ok" },
    ];
    expect((await run(input)).report.after.tokens).toBeLessThanOrEqual(budget);
  });

  it("stops at an aborted signal", async () => {
    expect(await refusal(run([hello], { signal: AbortSignal.abort("why") }))).toMatchObject({
      code: "ABORTED",
      cause: "why",
    });
  });
});

describe("options", () => {
  it.each([
    ["budget", [0, -1, Number.NaN, Number.POSITIVE_INFINITY, "8k", null]],
    ["keepTailRatio", [-0.1, 1.1]],
    ["format", ["openai"]],
    ["tokenizer", ["gpt2"]],
    ["oversize", ["drop"]],
    ["pins", ["Never push.", [1], ["\ud83d"]]],
    ["toolRoles", [{ lookup: "important" }]],
    ["hooks", [{ onFold() {} }, { beforeFold: "text" }]],
    ["countTokens", [4, () => Number.NaN, () => -1, async () => 1]],
    ["maxTokens", [8000]],
    ["threshold", [0.5]],
  ])("refuse a wrong %s by name", async (name, values) => {
    for (const value of values) {
      const error = await refusal(compact([hello], { budget, [name]: value }));
      expect(error).toMatchObject({ code: "INVALID_OPTION", message: expect.stringContaining(`\`${name}\``) });
    }
  });

  it("take undefined as not given", async () => {
    const { report } = await createCompactor({ budget, pins: undefined }).prepare([hello], { budget: undefined });
    expect(report.budget).toBe(budget);
  });

  it("are checked when a compactor is made, and when it is used", async () => {
    expect(() => createCompactor({ threshold: 0 })).toThrow(KeepfoldError);
    const error = await refusal(createCompactor({ budget }).prepare([hello], { hooks: {} } as never));
    expect(error.message).toBe("prepare() has no option `hooks`");
  });
});

describe.each(formats)("in %s", (format) => {
  it("__proto__ and its like are data, in keys and in names", async () => {
    const args = JSON.parse(`{"__proto__":{"polluted":"yes"},"content":${JSON.stringify(prose(1, 3000))}}`);
    const calls = ["__proto__", "constructor", "toString"].map((name) => ({ name, args, result: "ok" }));
    const list = listOf(toRequest(format, [user("Go."), step({ calls }), ...reads(5), step({ calls })]));
    const input = list.map((message) =>
      JSON.parse(`{"__proto__":{"polluted":"yes"},${JSON.stringify(message).slice(1)}`),
    );
    const { request, fold } = await createCompactor({ budget }).prepare(input);
    expect(textOf(request)).toContain("cut by keepfold");
    for (const message of request.slice(1)) expect(Object.keys(message)).toContain("__proto__");
    for (const object of [{}, ...request]) expect(object.polluted).toBeUndefined();
    expect((await compact(input, { budget, fold: throughJson(fold) })).request).toEqual(request);
  });

  it("any value in any place gives a request within the budget or a refusal with a code", async () => {
    const images = [png(9, 9)];
    const calls = [{ name: "Skill", args: { text: prose(1, 300) }, result: prose(2, 600), images }];
    const tool = step({ text: "Reading.", thinking: "Hm.", calls });
    const sound = toRequest(format, [user("Go.", { images }), tool, say("Done."), user("More."), tool], {
      system: "Hi.",
      tools: ["Skill"],
    });
    const placesIn = (value: unknown): [object, string][] =>
      typeof value === "object" && value
        ? Object.entries(value).flatMap(([key, child]) => [[value, key] as [object, string], ...placesIn(child)])
        : [];
    const odd = fc.constantFrom<unknown>(
      undefined,
      null,
      7,
      true,
      "",
      "text",
      "tool",
      [],
      {},
      [null],
      [{}],
      prose(3, 900),
    );
    const changes = fc.array(fc.tuple(fc.noBias(fc.nat()), odd), { minLength: 1, maxLength: 3 });
    const property = fc.asyncProperty(changes, async (drawn) => {
      const input = throughJson(sound);
      const places = placesIn(input);
      for (const [at, value] of drawn) Reflect.set(...(places[at % places.length] as [object, string]), value);
      const outcome = await compact(input, { budget: 1200 }).catch((error: unknown) => error);
      if (outcome instanceof KeepfoldError) return;
      if (outcome instanceof Error) throw outcome;
      expect(outcome).toMatchObject({ report: { after: { tokens: expect.toSatisfy((tokens) => tokens <= 1200) } } });
    });
    await fc.assert(property, {
      seed: Number(process.env.PROPERTY_SEED ?? 1),
      numRuns: Number(process.env.PROPERTY_RUNS ?? 100),
    });
  });
});

describe("roles as people write them", () => {
  const withRole = (role: string) => [
    { role, content: "Rename the exporter." },
    { role: "assistant", content: "word ".repeat(3000) },
    { role: "user", content: "Go on." },
  ];

  it.each(["User", " user ", "human"])("reads %j as the user", async (role) => {
    const { fold, report } = await compact(withRole(role), { budget: 1000 });
    expect(fold?.note).toMatch(/^\[user.*Rename the exporter/m);
    expect(report.warnings).toEqual([]);
  });

  it("warns when it folds a role that it does not know", async () => {
    const { report } = await compact(withRole("visitor"), { budget: 1000 });
    expect(report.warnings).toEqual(["message 0 has a role that no provider knows, and was read as output"]);
  });
});
