import { describe, expect, it } from "vitest";
import { readInput } from "../read-input.js";

const read = (messages: object[], info = {}) => readInput(JSON.stringify({ info, messages }));
const messagesOf = (messages: object[], info = {}) => (read(messages, info).request as { messages: object[] }).messages;
const text = (text: string) => ({ type: "text", text });
const user = (id: string, parts: object[] = [text(id)]) => ({ info: { id, role: "user" }, parts });
const reply = (parts: object[], info = {}) => ({ info: { role: "assistant", modelID: "m", ...info }, parts });
const tool = (state: object) => ({ type: "tool", tool: "read", callID: "c", state: { input: {}, ...state } });
const said = (role: string, words: string) => ({ role, content: [text(words)] });
const ids = { toolCallId: "c", toolName: "read" };

describe("opencode exports", () => {
  it("splits a message into steps, and calls from their results", () => {
    const input = read([
      user("u", [
        { ...text("hidden"), ignored: true },
        { type: "file", mime: "text/plain", url: "file:///a.txt" },
        { type: "file", mime: "image/png", url: "data:image/png;base64,AAAA" },
      ]),
      reply([tool({ status: "completed", output: "ok" }), { type: "patch" }, { type: "step-start" }, text("Done.")]),
    ]);
    expect(input).toMatchObject({ source: "opencode", format: "ai-sdk" });
    expect(input.request).toEqual({
      model: "m",
      messages: [
        { role: "user", content: [{ type: "file", mediaType: "image/png", data: "data:image/png;base64,AAAA" }] },
        { role: "assistant", content: [{ type: "tool-call", ...ids, input: {} }] },
        { role: "tool", content: [{ type: "tool-result", ...ids, output: { type: "text", value: "ok" } }] },
        said("assistant", "Done."),
      ],
    });
  });

  it.each([
    [
      { status: "error", error: "No such file" },
      { type: "error-text", value: "No such file" },
    ],
    [{ status: "completed", output: "long", time: { compacted: 1 } }, { value: "[Output cleared by opencode]" }],
    [
      { status: "completed", output: "", attachments: [{ mime: "image/png", url: "data:image/png;base64,AAAA" }] },
      { type: "content", value: [{ type: "image-data", mediaType: "image/png", data: "AAAA" }] },
    ],
  ])("converts the outcome %j", (state, output) => {
    expect(messagesOf([reply([tool(state)])])[1]).toMatchObject({ content: [{ output }] });
  });

  it("leaves a running call unanswered", () => {
    expect(messagesOf([reply([tool({ status: "running" })])])).toHaveLength(1);
  });

  it("keeps signatures for the current model only, and no bare item ids", () => {
    const metadata = { anthropic: { signature: "sig" } };
    const signed = { type: "reasoning", text: "Hm.", metadata };
    const stored = { type: "reasoning", text: "", metadata: { openai: { itemId: "rs_1" } } };
    expect(messagesOf([reply([signed], { modelID: "old" }), reply([signed, stored])])).toEqual([
      { role: "assistant", content: [{ type: "reasoning", text: "Hm." }] },
      { role: "assistant", content: [{ type: "reasoning", text: "Hm.", providerOptions: metadata }] },
    ]);
  });

  it("starts at the last compaction that finished, and keeps its tail", () => {
    const messages = messagesOf([
      user("old"),
      user("kept"),
      user("c1", [{ type: "compaction", tail_start_id: "kept" }]),
      reply([text("sum")], { summary: true, parentID: "c1", finish: "stop" }),
      user("new"),
      user("c2", [{ type: "compaction" }]),
      reply([text("half")], { summary: true, parentID: "c2", error: { name: "MessageAbortedError" } }),
    ]);
    expect(messages).toMatchObject([
      { role: "user" },
      said("assistant", "sum"),
      said("user", "kept"),
      said("user", "new"),
    ]);
  });

  it("leaves out failed responses and undone messages", () => {
    const log = [user("a"), reply([text("half")], { error: { name: "APIError" } }), user("b"), reply([text("late")])];
    expect(messagesOf(log, { revert: { messageID: "b" } })).toEqual([said("user", "a")]);
  });
});
