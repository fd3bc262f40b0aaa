import { describe, expect, it } from "vitest";
import { readInput } from "../read-input.js";

const read = (...records: object[]) => readInput(JSON.stringify(records));
const text = (text: string) => ({ type: "text", text });
const call = (id: string) => ({ type: "tool_use", id, name: "Read", input: {} });
const result = (id: string) => ({ type: "tool_result", tool_use_id: id, content: "ok" });
const user = (uuid: string, parentUuid: string | null, content: unknown = uuid) => ({
  type: "user",
  uuid,
  parentUuid,
  message: { role: "user", content },
});
const reply = (uuid: string, parentUuid: string, block: object = text(uuid), id = uuid) => ({
  type: "assistant",
  uuid,
  parentUuid,
  message: { id, role: "assistant", model: "claude-test", content: [block] },
});
const boundary = (compactMetadata = {}) => ({
  type: "system",
  subtype: "compact_boundary",
  uuid: "boundary",
  parentUuid: null,
  compactMetadata,
});
const textsOf = (...records: object[]) => {
  const { messages } = read(...records).request as { messages: { content: { text: string }[] }[] };
  return messages.flatMap(({ content }) => content.map((block) => block.text));
};

describe("Claude Code logs", () => {
  it("joins a response's lines and finds the results on its forks", () => {
    const thinking = { type: "thinking", thinking: "Both.", signature: "sig" };
    const input = read(
      user("ask", null),
      reply("a1", "ask", thinking, "m"),
      reply("a2", "a1", call("x"), "m"),
      reply("a3", "a2", call("y"), "m"),
      user("ry", "a3", [result("y")]),
      { ...user("hint", "a2"), isMeta: true },
      user("rx", "hint", [result("x"), text(" ")]),
    );
    expect(input).toEqual({
      source: "claude-code",
      format: "anthropic",
      warnings: [],
      request: {
        model: "claude-test",
        messages: [
          { role: "user", content: [text("ask")] },
          { role: "assistant", content: [thinking, call("x"), call("y")] },
          { role: "user", content: [result("y"), result("x"), text("hint")] },
        ],
      },
    });
  });

  it("follows a rewind, and leaves out sidechains, titles and errors", () => {
    const texts = textsOf(
      { type: "summary", summary: "A title", leafUuid: "a" },
      user("ask", null),
      reply("a", "ask"),
      user("undone", "a"),
      user("again", "a"),
      { ...reply("error", "again"), isApiErrorMessage: true },
      { type: "attachment", uuid: "q", parentUuid: "error", attachment: { type: "queued_command", prompt: "queued" } },
      { type: "progress", uuid: "late", parentUuid: "undone" },
      { ...user("side", null), isSidechain: true },
    );
    expect(texts).toEqual(["ask", "a", "again", "queued"]);
  });

  it("reads a sub-agent's own file", () => {
    expect(textsOf({ ...user("task", null), isSidechain: true })).toEqual(["task"]);
  });

  it("keeps responses apart when a gateway repeats their id", () => {
    const log = [
      user("u1", null),
      reply("a1", "u1", text("a1"), "m"),
      user("u2", "a1"),
      reply("a2", "u2", text("a2"), "m"),
    ];
    expect(textsOf(...log)).toEqual(["u1", "a1", "u2", "a2"]);
  });

  const earlier = [user("old", null), reply("k1", "old"), user("k2", "k1")];

  it("starts at the last compaction", () => {
    expect(textsOf(...earlier, boundary(), user("sum", "boundary"), reply("a", "sum"))).toEqual(["sum", "a"]);
  });

  it.each([
    { preservedSegment: { anchorUuid: "sum", headUuid: "k1", tailUuid: "k2" } },
    { preservedMessages: { anchorUuid: "sum", uuids: ["k1", "k2"] } },
  ])("keeps what a compaction preserved: %j", (metadata) => {
    const log = [...earlier, boundary(metadata), user("sum", "boundary")];
    expect(textsOf(...log)).toEqual(["sum", "k1", "k2"]);
    expect(textsOf(...log, reply("a", "sum"))).toEqual(["sum", "k1", "k2", "a"]);
    expect(textsOf(...log, reply("a", "k2"))).toEqual(["sum", "k1", "k2", "a"]);
  });

  it("leaves an unanswered call as it is", () => {
    const { request } = read(user("ask", null), reply("a", "ask", call("x")), user("stop", "a"));
    expect(request).toMatchObject({ messages: [{}, { content: [call("x")] }, { content: [text("stop")] }] });
  });

  it("bridges a missing parent and ends a loop, with warnings", () => {
    const gap = [user("__proto__", null), reply("a", "__proto__"), user("u", "lost")];
    expect(textsOf(...gap)).toEqual(["__proto__", "a", "u"]);
    expect(read(...gap).warnings).toEqual([expect.stringContaining("missing")]);
    expect(read(user("u", "a"), reply("a", "u")).warnings).toEqual([expect.stringContaining("loop")]);
  });
});
