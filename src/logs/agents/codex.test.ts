import { describe, expect, it } from "vitest";
import { readInput } from "../read-input.js";

const read = (...records: object[]) => readInput(JSON.stringify(records));
const user = (text: string) => ({ type: "message", role: "user", content: [{ type: "input_text", text }] });
const item = (payload: object) => ({ type: "response_item", payload });
const compacted = (payload: object) => ({ type: "compacted", payload });
const rollback = (turns: number) => ({ type: "event_msg", payload: { type: "thread_rolled_back", num_turns: turns } });
const reasoning = { type: "reasoning", summary: [], encrypted_content: "opaque" };
const context = user("<environment_context>zsh</environment_context>");

describe("Codex logs", () => {
  it("passes items through, with the instructions and the newest model", () => {
    const input = read(
      { type: "session_meta", payload: { base_instructions: { text: "Be brief." } } },
      { type: "turn_context", payload: { model: "gpt-old" } },
      item(user("ask")),
      { type: "event_msg", payload: { type: "user_message", message: "ask" } },
      item({ type: "ghost_snapshot" }),
      { type: "turn_context", payload: { model: "gpt-new" } },
      item(reasoning),
    );
    expect(input).toEqual({
      source: "codex",
      format: "openai-responses",
      warnings: [],
      request: { model: "gpt-new", instructions: "Be brief.", input: [user("ask"), reasoning] },
    });
  });

  it("starts from a compaction's replacement history", () => {
    const { request } = read(item(user("old")), compacted({ replacement_history: [user("kept")] }), item(reasoning));
    expect(request).toEqual({ input: [user("kept"), reasoning] });
  });

  it("puts the newest prompts before a bare summary", () => {
    const earlier = [user("x".repeat(80_000)), context, user("ask"), reasoning].map(item);
    expect(read(...earlier, compacted({ message: "sum" })).request).toEqual({ input: [user("ask"), user("sum")] });
  });

  it("rolls back whole turns, with a compaction inside them", () => {
    const log = [item(user("one")), item(user("two")), compacted({ replacement_history: [] }), item(context)];
    expect(read(...log, rollback(0), rollback(1), item(user("three"))).request).toEqual({
      input: [user("one"), user("three")],
    });
    expect(read(item(context), ...log, rollback(9)).request).toEqual({ input: [context] });
  });

  it("reads logs without envelopes", () => {
    const { request } = read({ id: "s", instructions: "Be brief." }, { record_type: "state" }, user("ask"));
    expect(request).toEqual({ instructions: "Be brief.", input: [user("ask")] });
  });
});
