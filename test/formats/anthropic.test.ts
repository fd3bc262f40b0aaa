import { describe, expect, it } from "vitest";
import { compact, createCompactor } from "../../src/index.js";
import { refusal, textOf, withFate } from "../support/checks.js";
import { listOf, prose } from "../support/conversation.js";
import { filler, foldEveryWay, keptCounts } from "../support/fixtures.js";
import { violations } from "../support/wire-rules.js";

const text = (text: string, more = {}) => ({ type: "text", text, ...more });
const user = (...content: object[]) => ({ role: "user", content });
const assistant = (...content: object[]) => ({ role: "assistant", content });
const call = (id: string, name = "Read") => ({ type: "tool_use", id, name, input: { path: `${id}.ts` } });
const result = (tool_use_id: string, content: unknown) => ({ type: "tool_result", tool_use_id, content });
const task = user(text("Find out why the export is slow."));
const work = (name: string, steps = 12) => filler("anthropic", name, steps);

const tools = [
  { name: "Read", input_schema: { type: "object" } },
  { name: "deploy", input_schema: { type: "object" }, defer_loading: true },
  { name: "web_search", type: "web_search_20250305" },
];
const body = (messages: object[], more = {}) => ({
  model: "claude-opus-5",
  max_tokens: 1024,
  tools,
  messages,
  ...more,
});
const blocksIn = (request: object) => listOf(request).flatMap(({ content }) => content as Record<string, unknown>[]);

describe("system messages inside the history", () => {
  const addition = {
    role: "system",
    content: [{ type: "tool_addition", tool: { type: "tool_reference", name: "deploy" } }],
  };
  const removal = {
    role: "system",
    content: [{ type: "tool_removal", tool: { type: "tool_reference", name: "deploy" } }],
  };
  const settings = { role: "system", content: [], output_config: { effort: "low" } };

  it("survive in order, at a legal place, and are never hoisted", async () => {
    const input = body([task, addition, ...work("a"), removal, ...work("b"), assistant(text("Done.")), task], {
      system: "Be brief.",
    });
    for (const { request } of await foldEveryWay("anthropic", input)) {
      expect(request).toMatchObject({ system: "Be brief." });
      expect(request.messages.filter((message) => message === addition || message === removal)).toEqual([
        addition,
        removal,
      ]);
    }
  });

  it("survive when they carry nothing but settings", async () => {
    const { request } = await compact(body([task, settings, ...work("a")]), { budget: 2000 });
    expect(request.messages[1]).toBe(settings);
  });
});

describe("server tools", () => {
  const search = { type: "server_tool_use", id: "srvtoolu_1", name: "web_search", input: { query: "slow export" } };
  const page = {
    type: "web_search_result",
    url: "https://example.com",
    title: "Exports",
    encrypted_content: "Zm9v".repeat(500),
  };
  const found = { type: "web_search_tool_result", tool_use_id: "srvtoolu_1", content: [page] };

  it("stay or go as one where a pair spans three messages", async () => {
    const span = [
      assistant(search, call("t1")),
      user(result("t1", prose(1, 200))),
      assistant(found, text("Found it.")),
    ];
    const results = await foldEveryWay("anthropic", body([task, ...work("a", 60), ...span, task, ...work("b", 1)]));
    expect(keptCounts(results, span)).toEqual([0, 3]);
  });

  it("are left last and unchanged after a paused turn", async () => {
    const paused = assistant(text(prose(2, 80)), search);
    for (const { request } of await foldEveryWay("anthropic", body([task, ...work("a"), paused]))) {
      expect(request.messages.at(-1)).toBe(paused);
    }
  });

  it("are refused, not cut, where a paused turn cannot fit", async () => {
    const paused = assistant(search, { ...found, content: Array(20).fill(page) }, { ...search, id: "srvtoolu_2" });
    const error = await refusal(compact(body([task, ...work("a"), paused]), { budget: 3000 }));
    expect(error).toMatchObject({ code: "OVER_BUDGET", message: expect.stringContaining("message 25 (assistant)") });
  });

  it("get nothing but results in the user's turn while they are pending", async () => {
    const pending = [assistant(search, call("t1")), user(result("t1", prose(1, 200)))];
    const results = await foldEveryWay("anthropic", body([task, ...work("a"), ...pending]), { attachments: ["a.ts"] });
    for (const { request } of results) expect(request.messages.slice(-2)).toEqual(pending);
  });

  it("lose a result whose call is missing", async () => {
    const input = body([task, ...work("a", 40), assistant(found, text("Found it.")), task]);
    const { request, report } = await compact(input, { budget: 16_000 });
    expect(violations("anthropic", request)).toEqual([]);
    expect(report.repairs).toEqual([{ index: 81, fault: "orphaned-result" }]);
  });
});

describe("the provider's compaction blocks", () => {
  const block = {
    type: "compaction",
    content: "The export reads each row twice.",
    encrypted_content: "Zm9v".repeat(20),
  };

  it("a threshold block stays ahead of the note, since what precedes it is ignored", async () => {
    const input = body([task, ...work("a"), assistant(block, text("Going on.")), task, ...work("b")]);
    for (const { request } of await foldEveryWay("anthropic", input)) {
      const blocks = blocksIn(request);
      expect(blocks.filter(({ type }) => type === "compaction")).toEqual([block]);
      expect(textOf(blocks.slice(blocks.indexOf(block)))).toContain("<keepfold-note>");
    }
  });

  it("a signed block stays first, alone and unchanged", async () => {
    const signed = { type: "compaction", content: "The export reads each row twice.", signature: "c2ln".repeat(20) };
    for (const { request } of await foldEveryWay("anthropic", body([assistant(signed), task, ...work("a")]))) {
      expect(request.messages[0]).toEqual(assistant(signed));
      expect(textOf(request.messages[1])).toContain("<keepfold-note>");
    }
  });

  it("a failed block hides nothing and is folded like any other", async () => {
    const failed = assistant({ type: "compaction", content: null }, text("Going on."));
    const { request } = await compact(body([task, ...work("a"), failed, task, ...work("b")]), { budget: 2000 });
    expect(blocksIn(request).map(({ type }) => type)).not.toContain("compaction");
  });
});

it("keeps the frame whose tool_reference loaded a deferred tool", async () => {
  const load = [
    assistant(call("t1", "ToolSearch")),
    user(result("t1", [{ type: "tool_reference", tool_name: "deploy" }])),
  ];
  for (const { request, report } of await foldEveryWay("anthropic", body([task, ...load, ...work("a")]))) {
    expect(request.messages.slice(1, 3)).toEqual(load);
    expect(report.messages[2]).toMatchObject({ fate: "kept", reason: "declares tools" });
  }
});

describe("citations", () => {
  const document = (seed: number) => ({
    type: "document",
    source: { type: "text", media_type: "text/plain", data: prose(seed, 30) },
  });
  const cited = (document_index: number) =>
    assistant(text("It says so.", { citations: [{ type: "char_location", cited_text: "so", document_index }] }));

  it("are removed once a folded document has shifted their numbering", async () => {
    const input = body([
      user(document(1), text("Read.")),
      ...work("a", 30),
      user(document(2), text("And?")),
      cited(1),
      task,
    ]);
    const { request, report } = await compact(input, { budget: 8000 });
    expect(request.messages.at(-2)).toEqual(assistant(text("It says so.")));
    expect(withFate(report, "shortened")).toEqual([62]);
  });

  it("stay while every document does", async () => {
    const input = body([task, ...work("a", 30), user(document(2), text("And?")), cited(0), task]);
    expect((await compact(input, { budget: 8000 })).request.messages.at(-2)).toEqual(cited(0));
  });
});

it("renames repeated call ids, keeping each result with its call", async () => {
  const again = (answer: string) => [assistant(call("t0")), user(result("t0", answer))];
  const input = body([task, ...work("a", 30), ...again("first"), ...again("second"), ...again("third")]);
  const { request, report } = await compact(input, { budget: 8000 });
  expect(violations("anthropic", request)).toEqual([]);
  expect(
    blocksIn(request)
      .slice(-6)
      .flatMap(({ content }) => content ?? []),
  ).toEqual(["first", "second", "third"]);
  expect(report.repairs.map(({ fault }) => fault)).toEqual(["repeated-call-id", "repeated-call-id"]);
});

it("moves results ahead of text that came before them", async () => {
  const input = body([task, ...work("a", 30), assistant(call("t1")), user(text("Hurry."), result("t1", "done"))]);
  const { request } = await compact(input, { budget: 8000 });
  expect(violations("anthropic", request)).toEqual([]);
  expect(blocksIn(request).slice(-2)).toEqual([result("t1", "done"), text("Hurry.")]);
});

describe("cache markers", () => {
  const cache_control = { type: "ephemeral" };

  it("stay on the blocks that are kept, shortened or not, and are never added", async () => {
    const newest = user({ ...result("t1", prose(3, 1500)), cache_control });
    const input = body([task, ...work("a"), assistant(call("t1")), newest], {
      system: [text("Be brief.", { cache_control })],
    });
    for (const { request } of await foldEveryWay("anthropic", input)) {
      expect(blocksIn(request).filter((block) => block.cache_control)).toMatchObject([{ tool_use_id: "t1" }]);
    }
  });

  it("may move, and turn a block into a string, without costing the fold", async () => {
    const compactor = createCompactor({ budget: 3000 });
    const first = await compactor.prepare(body([task, ...work("a"), user(text("Go on.", { cache_control }))]));
    const later = [
      { role: "user", content: "Go on." },
      assistant(text("Yes.")),
      user(text("More.", { cache_control })),
    ];
    const second = await compactor.prepare(body([task, ...work("a"), ...later]));
    expect(second.report.outcome).toBe("reused");
    expect(second.fold).toEqual(first.fold);
  });
});
