import { describe, expect, it } from "vitest";
import { readInput } from "./read-input.js";

const question = { role: "user", content: "Is the oven on?" };
const answer = { role: "assistant", content: "No." };
const lines = (...values: unknown[]) => values.map((value) => JSON.stringify(value)).join("\n");
const log = [
  { type: "user", uuid: "1", parentUuid: null, message: question },
  { type: "assistant", uuid: "2", parentUuid: "1", message: answer },
];

describe("readInput", () => {
  it.each([
    [{ model: "m", messages: [question] }],
    [{ sessionId: "s", info: {}, messages: [question] }],
    [[{ type: "message", ...question }]],
    [[{ ...question, parentUuid: null }]],
    [[]],
    [null],
  ])("returns the document %j as parsed", (request) => {
    expect(readInput(JSON.stringify(request, null, 2))).toEqual({ request, source: "request", warnings: [] });
  });

  it("returns lines of messages as an array", () => {
    const call = { type: "function_call", call_id: "c" };
    expect(readInput(lines(question, answer, call)).request).toEqual([question, answer, call]);
    expect(readInput(lines(question)).request).toEqual([question]);
  });

  it("reads a log that was saved as an array", () => {
    expect(readInput(JSON.stringify(log, null, 2))).toEqual(readInput(lines(...log)));
  });

  it("warns of a last line that was cut off", () => {
    expect(readInput(`${lines(...log)}\n{"type":"us`)).toEqual({
      ...readInput(lines(...log)),
      warnings: ["Skipped the last record, at line 3, column 1: it is cut off."],
    });
  });

  it.each([
    [lines(question, { messages: [] }), /line 2, column 1 is neither a message nor a record/],
    [lines(...log, 7), /line 3, column 1 is neither/],
    [lines({ type: "summary", summary: "A title", leafUuid: "9" }), /claude-code session log has no messages/],
    [lines({ type: "session_meta", payload: {} }), /codex session log has no messages/],
    [lines({ type: "session", id: "s" }), /pi session log has no messages/],
    [lines({ info: { id: "s" }, messages: [] }), /opencode session log has no messages/],
    [lines({ sessionId: "s", projectHash: "p" }), /gemini-cli session log has no messages/],
  ])("refuses %s", (text, message) => {
    expect(() => readInput(text)).toThrow(
      expect.objectContaining({ code: "INVALID_INPUT", message: expect.stringMatching(message) }),
    );
  });

  it("reads a chain of 100,000 records", { timeout: 30_000 }, () => {
    const chain = Array.from({ length: 100_000 }, (_, index) =>
      JSON.stringify({ ...log[index % 2], uuid: `${index}`, parentUuid: index ? `${index - 1}` : null }),
    );
    expect(readInput(chain.join("\n")).request).toHaveProperty("messages.length", 100_000);
  });
});
