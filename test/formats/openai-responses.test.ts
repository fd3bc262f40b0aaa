import { describe, expect, it } from "vitest";
import { compact, createCompactor } from "../../src/index.js";
import { refusal, textOf } from "../support/checks.js";
import { png, prose } from "../support/conversation.js";
import { filler, foldEveryWay, keptCounts } from "../support/fixtures.js";
import { violations } from "../support/wire-rules.js";

const FORMAT = "openai-responses";
const message = (role: string, text: string) => ({ type: "message", role, content: [{ type: "input_text", text }] });
const answer = (text: string, more = {}) => ({
  type: "message",
  role: "assistant",
  content: [{ type: "output_text", text }],
  ...more,
});
const task = message("user", "Find out why the export is slow.");
const work = (name: string, steps = 16) => filler(FORMAT, name, steps);
const body = (input: object[], more = {}) => ({ model: "gpt-5", store: false, input, ...more });
const deploy = { type: "function", name: "deploy", parameters: { type: "object" } };

describe("tool declarations inside the history", () => {
  it("leading additional_tools and developer messages stay first, and count as fixed", async () => {
    const lead = [
      { type: "additional_tools", role: "developer", tools: [deploy] },
      message("developer", prose(1, 200)),
    ];
    for (const { request, report } of await foldEveryWay(FORMAT, body([...lead, task, ...work("a")]))) {
      expect(request.input.slice(0, 2)).toEqual(lead);
      expect(report.parts.system).toBeGreaterThan(200);
    }
  });

  it.each([
    ["additional_tools", [{ type: "additional_tools", role: "developer", tools: [deploy] }]],
    ["an MCP listing", [{ type: "mcp_list_tools", server_label: "ops", tools: [deploy] }]],
    ["a configuration update", [{ type: "configuration_update", reasoning: { effort: "low" } }]],
    ...["client", "server"].map((execution): [string, object[]] => [
      `a tool search on the ${execution}`,
      [
        {
          type: "tool_search_call",
          call_id: execution === "client" ? "ts" : null,
          execution,
          arguments: { q: "deploy" },
        },
        { type: "tool_search_output", call_id: execution === "client" ? "ts" : null, execution, tools: [deploy] },
      ],
    ]),
  ])("%s survives every fold", async (_, items) => {
    const results = await foldEveryWay(FORMAT, body([task, ...work("a", 4), ...items, ...work("b")]));
    expect(keptCounts(results, items)).toEqual([items.length]);
  });
});

it("keeps developer messages in order, but for those that a later one replaces", async () => {
  const permissions = (mode: string) =>
    message("developer", `<permissions instructions>${mode}</permissions instructions>`);
  const [old, rule, current] = [permissions("read-only"), message("developer", "Use tabs."), permissions("write")];
  const input = body([task, old, ...work("a", 4), rule, ...work("b", 4), current, ...work("c")]);
  const { request, report } = await compact(input, { budget: 2000 });
  expect(request.input.filter((item) => "role" in item && item.role === "developer")).toEqual([rule, current]);
  expect(report.messages[1]).toMatchObject({ fate: "folded", reason: expect.stringContaining("superseded") });
});

describe("the provider's compaction item", () => {
  const item = { type: "compaction", id: "cmp_1", encrypted_content: "Zm9v".repeat(200) };

  it("survives once, ahead of the note", async () => {
    for (const { request } of await foldEveryWay(FORMAT, body([task, ...work("a", 4), item, ...work("b")]))) {
      expect(request.input.lastIndexOf(item)).toBe(0);
      expect(textOf(request.input[1])).toContain("<keepfold-note>");
    }
  });

  it("keeps the window of user messages that came with it, unpruned", async () => {
    const window = [task, message("user", "Leave the schema alone."), item];
    for (const { request } of await foldEveryWay(FORMAT, body([...window, ...work("a", 40)]))) {
      expect(request.input.slice(0, 3)).toEqual(window);
    }
  });

  it("has a window that is too large folded whole, and says so", async () => {
    const window = [task, message("user", prose(1, 3000)), item];
    const { request, report } = await compact(body([...window, ...work("a")]), { budget: 2000 });
    expect(request.input[0]).toBe(item);
    const folded = { fate: "folded", reason: expect.stringContaining("did not fit") };
    expect(report.messages.slice(0, 2)).toMatchObject([folded, folded]);
  });

  it("leaves a compaction trigger last", async () => {
    const trigger = { type: "compaction_trigger" };
    const input = body([task, ...work("a"), answer("Done."), task, trigger]);
    for (const { request } of await foldEveryWay(FORMAT, input, { attachments: ["a.ts"] })) {
      expect(request.input.at(-1)).toBe(trigger);
    }
  });
});

describe.each([{ previous_response_id: "resp_1" }, { conversation: "conv_1" }])("a history held as %o", (held) => {
  const delta = body([{ type: "function_call_output", call_id: "earlier", output: prose(1, 900) }], held);

  it("passes through, with its leading output unrepaired", async () => {
    const { request, report } = await createCompactor({ budget: 2000, threshold: 100 }).prepare(delta);
    expect(request).toBe(delta);
    expect(report).toMatchObject({ outcome: "held-by-provider", repairs: [] });
  });

  it("is refused, not pruned, where it does not fit", async () => {
    expect(await refusal(compact(delta, { budget: 500 }))).toMatchObject({ code: "OVER_BUDGET" });
  });
});

it("leaves a string input a string, whether it fits or is shortened", async () => {
  const input = { model: "gpt-5", input: `FIRST ${prose(1, 5000)} LAST` };
  expect((await compact(input)).request).toBe(input);
  const { request, report } = await compact(input, { budget: 1000, pins: ["Answer in French."] });
  expect(request.input).toMatch(/Answer in French\..*FIRST .*cut by keepfold.* LAST$/s);
  expect(report.after.tokens).toBeLessThanOrEqual(1000);
});

const long = prose(1, 2500);
const screenshot = { type: "computer_screenshot", image_url: `data:image/png;base64,${png(1280, 800)}` };
describe.each([
  ["custom_tool_call", { name: "patch", input: "*** Begin Patch" }, { output: [{ type: "input_text", text: long }] }],
  ["computer_call", { action: { type: "screenshot" }, pending_safety_checks: [] }, { output: screenshot }],
  [
    "shell_call",
    { action: { commands: ["ls"] } },
    { output: [{ stdout: long, stderr: "", outcome: { type: "exit" } }] },
  ],
  ["local_shell_call", { action: { type: "exec", command: ["ls"] } }, { output: long }],
  ["apply_patch_call", { operation: { type: "create_file", path: "a.ts", diff: long } }, { status: "completed" }],
])("%s", (type, callFields, outputFields) => {
  const call = { type, call_id: "own", ...callFields };
  const output = { type: `${type}_output`, call_id: "own", ...outputFields };

  it("stays or goes with its output", async () => {
    const results = await foldEveryWay(FORMAT, body([task, ...work("a", 70), call, output, ...work("b", 1)]));
    expect(keptCounts(results, [call, output])).toEqual([0, 2]);
  });

  it("keeps the shape of its fields when it is shortened", async () => {
    const shapeOf = (value: unknown) => JSON.stringify(value, (_, item) => (typeof item === "string" ? "" : item));
    const { request, report } = await compact(body([task, ...work("a"), call, output]), { budget: 800 });
    expect(shapeOf(request.input.slice(-2))).toBe(shapeOf([call, output]));
    expect(report.messages.map(({ fate }) => fate)).toContain("shortened");
  });

  it("gets an output of its own kind when it was aborted", async () => {
    const input = body([task, ...work("a", 70), call, message("user", "Stop.")]);
    const { request, report } = await compact(input, { budget: 17_000 });
    expect(violations(FORMAT, request)).toEqual([]);
    expect(request.input.at(-2)).toMatchObject({ type: output.type, call_id: "own" });
    expect(report.repairs).toEqual([{ index: 141, fault: "unanswered-call" }]);
  });
});

it("keeps a computer call's list of actions when it cuts one of them", async () => {
  const call = { type: "computer_call", call_id: "own", actions: [{ type: "click" }, { type: "type", text: long }] };
  const output = { type: "computer_call_output", call_id: "own", output: screenshot };
  const { request } = await compact(body([task, call, output]), { budget: 1500 });
  const actions = [{ type: "click" }, { type: "type", text: expect.stringContaining("cut by keepfold") }];
  expect(request.input.at(-2)).toEqual({ ...call, actions });
});

describe("MCP approvals", () => {
  const asked = { type: "mcp_approval_request", id: "mcpr_1", server_label: "ops", name: "deploy", arguments: "{}" };
  const approved = { type: "mcp_approval_response", approval_request_id: "mcpr_1", approve: true };
  const ran = { type: "mcp_call", id: "mcp_1", approval_request_id: "mcpr_1", name: "deploy", output: prose(1, 200) };

  it("stay or go with the call that they allowed", async () => {
    const run = [asked, approved, ran];
    const results = await foldEveryWay(FORMAT, body([task, ...work("a", 40), ...run, task, ...work("b", 1)]));
    expect(keptCounts(results, run)).toEqual([0, 3]);
  });

  it("are left last while the call has yet to run", async () => {
    const results = await foldEveryWay(FORMAT, body([task, ...work("a"), asked, approved]), { attachments: ["a.ts"] });
    for (const { request } of results) expect(request.input.slice(-2)).toEqual([asked, approved]);
  });
});

describe("reasoning", () => {
  const reasoning = { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "Zm9v".repeat(400) };

  it("stays or goes with the whole of its response, hosted calls and phase included", async () => {
    const search = { type: "web_search_call", id: "ws_1", status: "completed", action: { type: "search", query: "q" } };
    const response = [reasoning, search, answer(prose(1, 100), { id: "msg_1", phase: "final_answer" })];
    const results = await foldEveryWay(FORMAT, body([task, ...work("a", 40), ...response, task, ...work("b", 1)]));
    expect(keptCounts(results, response)).toEqual([0, 3]);
  });

  it("is removed where nothing was generated after it", async () => {
    const { request, report } = await compact(body([task, ...work("a", 40), reasoning, task]), { budget: 8000 });
    expect(request.input).not.toContain(reasoning);
    expect(report.repairs).toEqual([{ index: 81, fault: "dangling-reasoning" }]);
  });
});

describe("a response whose outputs were put between its calls", () => {
  it("stays or goes with its reasoning", async () => {
    const pair = (id: string) => [
      { type: "function_call", id: `fc_${id}`, call_id: id, name: "lookup", arguments: "{}" },
      { type: "function_call_output", call_id: id, output: prose(id.length, 90) },
    ];
    const response = (n: number) => [
      { type: "reasoning", id: `rs_${n}`, summary: [], encrypted_content: "sealed" },
      ...["a", "b", "c"].flatMap((letter) => pair(`${letter}${n}`)),
    ];
    const input = [task, ...Array.from({ length: 30 }, (_, n) => response(n)).flat()];
    for (let budget = 5000; budget < 9000; budget += 250) {
      const { request } = await compact(body(input), { budget });
      expect(request.input[1]).toMatchObject({ type: "reasoning" });
    }
  });
});
