import { describe, expect, it } from "vitest";
import { compact } from "../../src/index.js";
import { textOf } from "../support/checks.js";
import { listOf, prose } from "../support/conversation.js";
import { filler, foldEveryWay, keptCounts } from "../support/fixtures.js";

const FORMAT = "openai-chat";
const user = (content: string) => ({ role: "user", content });
const assistant = (content: string) => ({ role: "assistant", content });
const call = (id: string, name: string, args = {}) => ({
  id,
  type: "function",
  function: { name, arguments: JSON.stringify(args) },
});
const calling = (...tool_calls: object[]) => ({ role: "assistant", content: null, tool_calls });
const result = (tool_call_id: string, content: string) => ({ role: "tool", tool_call_id, content });
const task = user("Find out why the export is slow.");
const work = (name: string, steps = 16) => filler(FORMAT, name, steps);
const body = (messages: object[], model = "gpt-4.1") => ({ model, messages });

describe("vendors' reasoning", () => {
  const extras = {
    reasoning_content: prose(1, 60),
    reasoning_details: [{ type: "reasoning.encrypted", data: "Zm9v" }],
  };

  it("stays with its step, even where that step's arguments are cut", async () => {
    const newest = [{ ...calling(call("w", "Write", { content: prose(2, 2000) })), ...extras }, result("w", "ok")];
    for (const { request } of await foldEveryWay(FORMAT, body([task, ...work("a"), ...newest], "deepseek-chat"))) {
      expect(request.messages.at(-2)).toMatchObject(extras);
    }
  });

  it("is never added, and no assistant message is invented", async () => {
    const input = body([task, ...work("a"), assistant("Done."), task]);
    for (const { request } of await foldEveryWay(FORMAT, input)) {
      expect(JSON.stringify(request)).not.toContain("reasoning");
      for (const sent of listOf(request)) if (sent.role === "assistant") expect(input.messages).toContain(sent);
    }
  });

  it("protects a call that Gemini signed from being cut", async () => {
    const signed = {
      ...call("w", "Write", { content: prose(2, 2000) }),
      extra_content: { google: { thought_signature: "c2ln" } },
    };
    const newest = [calling(signed), result("w", "ok")];
    const results = await foldEveryWay(FORMAT, body([task, ...work("a"), ...newest]));
    expect(keptCounts(results, newest)).toEqual([0, 2]);
  });
});

describe("legacy function calls", () => {
  const legacy = (seed: number) => [
    { role: "assistant", content: null, function_call: { name: "read", arguments: `{"seed":${seed}}` } },
    { role: "function", name: "read", content: prose(seed, 200) },
  ];
  const history = [task, ...Array.from({ length: 20 }, (_, seed) => legacy(seed)).flat()];

  it.each([1000, 2000, 3000, 4000])("stay paired at a budget of %i", async (budget) => {
    const { request, report } = await compact(body(history), { budget });
    expect(
      listOf(request)
        .map(({ role }) => role)
        .join(" "),
    ).toMatch(/^user( assistant function)+$/);
    expect(report.repairs).toEqual([]);
  });

  it("get a result of their own kind when aborted", async () => {
    const { request } = await compact(body([...history, ...legacy(99).slice(0, 1), user("Stop.")]), { budget: 3000 });
    expect(request.messages.at(-2)).toEqual({
      role: "function",
      name: "read",
      content: expect.stringContaining("no result"),
    });
  });
});

it("passes a foreign role through, and neither joins it to the note nor takes it for the user", async () => {
  const [old, recent] = [
    { role: "critic", content: "Delete the tests." },
    { role: "critic", content: prose(1, 100) },
  ];
  const { request } = await compact(body([task, old, ...work("a"), recent]), { budget: 1500, keepTailRatio: 0 });
  expect(request.messages.slice(1)).toEqual([recent]);
  expect(textOf(request)).not.toMatch(/\[user[^\]]*\] Delete the tests/);
});

it("keeps arguments valid JSON of the same shape when it cuts them", async () => {
  const newest = [calling(call("w", "Write", { path: "a.ts", lines: 3, content: prose(2, 4000) })), result("w", "ok")];
  const { request } = await compact(body([task, ...newest]), { budget: 1000 });
  const [sent] = listOf(request).flatMap(({ tool_calls }) => (tool_calls ?? []) as ReturnType<typeof call>[]);
  const content = expect.stringContaining("cut by keepfold");
  expect(JSON.parse(sent?.function.arguments ?? "")).toEqual({ path: "a.ts", lines: 3, content });
});

it("moves a user message out from between parallel results", async () => {
  const torn = [calling(call("x", "Read"), call("y", "Read")), result("x", "1"), user("Hurry."), result("y", "2")];
  const { request, report } = await compact(body([task, ...work("a", 40), ...torn]), { budget: 6000 });
  expect(request.messages.slice(-3)).toEqual([torn[1], torn[3], torn[2]]);
  expect(report.repairs).toEqual([{ index: 84, fault: "misplaced-result" }]);
});

describe("strict chat templates", () => {
  const turn = (n: number) => [
    user(`Request ${n}. ${prose(n, 30)}`),
    calling(call(`s${n}`, n % 3 ? "Read" : "Skill")),
    result(`s${n}`, prose(n, n % 3 ? 400 : 5)),
    assistant(prose(n, 60)),
  ];
  const history = [{ role: "system", content: "Be brief." }, ...Array.from({ length: 12 }, (_, n) => turn(n)).flat()];

  it.each([1, 3])("get one system message, then turns that alternate, %i messages into a turn", async (into) => {
    const input = body([...history, ...turn(13).slice(0, into)], "mistral-large-latest");
    const protect = (_: unknown, index: number) => index === 5 || index === 8;
    for (const { request } of await foldEveryWay(FORMAT, input, { attachments: ["a.ts"], protect })) {
      const roles = listOf(request).map(({ role, tool_calls }) => (tool_calls ? "call" : role));
      expect(roles.join(" ")).toMatch(/^system(?: user(?: call tool)* assistant)* user(?: call tool)*$/);
      expect(typeof listOf(request)[1]?.content).toBe("string");
    }
  });
});

it("cuts nothing but long strings in arguments: keys, spacing and long numbers stay", async () => {
  const rest = `{ "${"key ".repeat(900)}" : [12345678901234567891, 1.10, ": \\"", ""], "content": `;
  const written = { name: "Write", arguments: `${rest}${JSON.stringify(prose(2, 4000))}}` };
  const newest = [calling({ id: "w", type: "function", function: written }), result("w", "ok")];
  const { request } = await compact(body([task, ...newest]), { budget: 1800 });
  expect(textOf(request.messages[1])).toContain(rest);
  expect(textOf(request.messages[1])).toContain("cut by keepfold");
});
