import { describe, expect, it } from "vitest";
import { codingSession, formats, listOf, orphan, png, say, step, system, toRequest, user } from "./conversation.js";
import { violations } from "./wire-rules.js";

const ids = (found) => [...new Set(found.map((violation) => violation.split(" ")[0]))].join(" ");
const task = user("Fix the build.");
const open = { name: "Read", args: { file_path: "a.ts" } };
const done = { ...open, result: "export {};" };

describe.each([
  ["anthropic", { unanswered: "A1", orphaned: "A2", start: "A9", blank: "A12" }],
  ["openai-chat", { unanswered: "C1", orphaned: "C2", start: "START", blank: "EMPTY" }],
  ["openai-responses", { unanswered: "R1", orphaned: "R1", start: "START", blank: "EMPTY" }],
  ["gemini", { unanswered: "G3", orphaned: "G3", start: "START", blank: "EMPTY" }],
  ["ai-sdk", { unanswered: "V2", orphaned: "V2", start: "START", blank: "EMPTY" }],
  ["bedrock", { unanswered: "B2", orphaned: "B2", start: "B1", blank: "B5" }],
])("%s", (format, rule) => {
  const broken = (script, options) => ids(violations(format, toRequest(format, script), options));

  it("accepts every kind of healthy entry", () => {
    const images = [png(64, 48)];
    const calls = [done, { ...done, isError: true }, { ...done, images }, { ...done, result: "" }];
    const middle = [system("Be brief."), step({ text: "Reading.", thinking: "Where?", calls })];
    const script = [
      user("Look.", { images }),
      ...middle,
      say("Done.", { thinking: "Found." }),
      ...codingSession(1, 40),
    ];
    expect(violations(format, toRequest(format, script, { system: "You code.", tools: ["Read"] }))).toEqual([]);
  });

  it("allows open calls only on request, and only in the final response", () => {
    for (const waiting of [step({ calls: [open] }), step({ calls: [open, done] })]) {
      expect(broken([task, waiting])).toBe(rule.unanswered);
      expect(broken([task, waiting], { allowOpenEnd: true })).toBe("");
      expect(broken([task, waiting, task], { allowOpenEnd: true })).toBe(rule.unanswered);
    }
  });

  it("refuses a result without a call", () => expect(broken([task, say("Hm."), orphan("x")])).toBe(rule.orphaned));
  it("refuses an assistant message first", () => expect(broken([say("Hello."), task])).toBe(rule.start));
  it("refuses a blank message", () => expect(broken([task, say(" "), task])).toBe(rule.blank));
  it("refuses half a character", () => expect(broken([user("\ud83d")])).toBe("X7"));
});

it.each(formats)("a longer session extends a shorter one in %s", (format) => {
  const [short, long] = [10, 30].map((steps) => listOf(toRequest(format, codingSession(7, steps))));
  expect(long.slice(0, short.length)).toEqual(short);
});

const from =
  (role) =>
  (...content) => ({ role, content });
const [human, assistant, tool, operator] = ["user", "assistant", "tool", "system"].map(from);
const text = { type: "text", text: "Go on." };
const hi = human(text);
const check = (format) => (expected, _, request) => expect(ids(violations(format, request))).toBe(expected);

describe("Anthropic's own rules", () => {
  const use = { type: "tool_use", id: "a", name: "Read", input: {} };
  const result = { type: "tool_result", tool_use_id: "a", content: "ok" };
  const search = { type: "server_tool_use", id: "s", name: "web_search", input: {} };
  const found = { type: "web_search_tool_result", tool_use_id: "s", content: [] };
  const fromCode = { ...use, caller: { type: "code_execution_20250825" } };
  const compaction = { type: "compaction", content: "So far.", signature: "c2ln" };
  const mark = (block, ttl) => ({ ...block, cache_control: { type: "ephemeral", ttl } });
  it.each([
    ["A3", "text before a result", [hi, assistant(use), hi, human(result)]],
    ["A4", "a repeated id", [hi, assistant(use), human(result), assistant(use), human(result)]],
    ["", "a server result one response later", [hi, assistant(search, use), human(result), assistant(found)]],
    ["A5", "an orphaned server result", [hi, assistant(found)]],
    ["A5", "a paused turn that is not last", [hi, assistant(search), hi]],
    ["", "a paused turn", { tools: [{ name: "web_search" }], messages: [hi, assistant(search)] }],
    ["A6", "a pending tool that is not declared", [hi, assistant(search)]],
    ["A6", "text while a call is pending", [hi, assistant(search, use), human(result, text), assistant(found)]],
    ["A6", "an image for code", [hi, assistant(fromCode), human({ ...result, content: [{ type: "image" }] })]],
    ["A11", "system before user", [hi, operator(text), hi]],
    ["A11", "system after an answer", [hi, assistant(text), operator(text)]],
    ["A12", "blank system text", { system: [{ type: "text", text: "" }], messages: [hi] }],
    ["", "a leading compaction", [assistant(compaction), hi]],
    ["A21", "a later compaction", [hi, assistant(compaction), hi]],
    ["A22", "five breakpoints", mark({ messages: [human(...Array(4).fill(mark(text)))] })],
    ["A22", "1h after 5m", [human(mark(text), mark(text, "1h"))]],
    ["A22", "a breakpoint on thinking", [hi, assistant(mark({ type: "thinking", thinking: "" }), text)]],
    ["EMPTY", "no blocks", [hi, assistant(), hi]],
  ])("finds %j in %s", check("anthropic"));
});

describe("Chat Completions' own rules", () => {
  const calls = { role: "assistant", content: null, tool_calls: [{ id: "a" }] };
  const result = { role: "tool", tool_call_id: "a", content: "ok" };
  it.each([
    ["C1 C2", "a message between call and result", [hi, calls, hi, result]],
    ["C2", "a second result", [hi, calls, result, result]],
    ["C4", "a null result", [hi, calls, { ...result, content: null }]],
    ["C4", "an image result", [hi, calls, { ...result, content: [{ type: "image_url" }] }]],
  ])("finds %j in %s", check("openai-chat"));
});

describe("Responses' own rules", () => {
  const signed = toRequest("openai-responses", [task, step({ thinking: "Hm.", calls: [done] })]);
  const [, reasoning, call, output] = signed.input;
  it.each([
    ["R2", "an unanswered custom call", [hi, { type: "custom_tool_call", call_id: "a" }]],
    ["", "a hosted call", [hi, reasoning, { type: "web_search_call", id: "ws" }, assistant(text)]],
    ["R3", "reasoning alone", [hi, reasoning, hi]],
    ["R3", "an id without its reasoning", { ...signed, input: [hi, call, output] }],
    ["", "a leading output in a delta", { previous_response_id: "resp", input: [output] }],
    ["R8", "an early trigger", [hi, { type: "compaction_trigger" }, hi]],
  ])("finds %j in %s", check("openai-responses"));
});

describe("Gemini's own rules", () => {
  const [ask, calls, results] = toRequest("gemini", [task, step({ calls: [done, done] })]).contents;
  it.each([
    ["G1", "a foreign role", [ask, { ...ask, role: "assistant" }]],
    ["G2", "calls after a model turn", [ask, { ...ask, role: "model" }, calls, results]],
    ["G3", "responses out of order", [ask, calls, { ...results, parts: results.parts.toReversed() }]],
    ["G9", "no parts", [{ role: "user", parts: [] }]],
    ["G9", "an empty part", [{ role: "user", parts: [{}] }]],
    ["", "signed empty text", [ask, { role: "model", parts: [{ text: "", thoughtSignature: "c2ln" }] }]],
  ])("finds %j in %s", check("gemini"));
});

describe("Bedrock's own rules", () => {
  const [ask, calls, results] = toRequest("bedrock", [task, step({ calls: [done, done] })]).messages;
  const words = { text: "Look." };
  const image = { image: { format: "png", source: { bytes: new Uint8Array(1) } } };
  const document = { document: { name: "a", source: { text: "A." } } };
  const cachePoint = { type: "default" };
  it.each([
    ["B1", "two user messages", [ask, ask]],
    ["B2 B1", "results in two messages", [ask, calls, ...results.content.map((block) => human(block))]],
    ["B2", "a repeated id", [ask, calls, results, calls, results]],
    ["B3", "text beside results", [ask, calls, human(...results.content, words)]],
    ["B4", "calls without tools", { modelId: "amazon.nova-pro-v1:0", messages: [ask, calls, results] }],
    ["B7", "21 images", [human(...Array(21).fill(image))]],
    ["B7", "a document alone", [human(document)]],
    ["", "a cache point after results", [ask, calls, human(...results.content, { cachePoint })]],
    ["B8", "a cache point on a block", [human({ ...words, cachePoint }, words)]],
    ["EMPTY", "a cache point alone", [human({ cachePoint })]],
  ])("finds %j in %s", check("bedrock"));
});

describe("the AI SDK's own rules", () => {
  const call = { type: "tool-call", toolCallId: "a", toolName: "Read", input: {} };
  const asks = assistant(call, { type: "tool-approval-request", approvalId: "p", toolCallId: "a" });
  const approves = tool({ type: "tool-approval-response", approvalId: "p", approved: true });
  const untagged = tool({ type: "tool-result", toolCallId: "a", toolName: "Read", output: "ok" });
  it.each([
    ["", "a call that the provider ran", [hi, assistant({ ...call, providerExecuted: true }), hi]],
    ["", "an approval at the end", [hi, asks, approves]],
    ["V3", "a message after an approval", [hi, asks, approves, hi]],
    ["V3", "an approval without its request", [hi, approves]],
    ["V4", "an untagged output", [hi, assistant(call), untagged]],
  ])("finds %j in %s", check("ai-sdk"));
});
