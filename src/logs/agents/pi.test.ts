import { describe, expect, it } from "vitest";
import { readInput } from "../read-input.js";

const read = (...entries: object[]) => readInput(JSON.stringify([{ type: "session", id: "s" }, ...entries]));
const text = (text: string) => ({ type: "text", text });
const entry = (message: object) => ({ type: "message", message });
const user = (content: string) => entry({ role: "user", content });
const reply = (content: object[], more = {}) =>
  entry({
    role: "assistant",
    content,
    api: "anthropic-messages",
    provider: "anthropic",
    model: "claude-test",
    ...more,
  });
const node = (id: string, parentId: string | null, record: object = user(id)) => ({ ...record, id, parentId });
const blocksOf = (...entries: object[]) =>
  (read(...entries).request as { messages: { content: object[] }[] }).messages.flatMap(({ content }) => content);
const holding = (part: string) => ({ type: "text", text: expect.stringContaining(part) });

describe("pi logs", () => {
  it("converts calls, results and images", () => {
    const image = { type: "image", mimeType: "image/png", data: "AAAA" };
    const source = { type: "base64", media_type: "image/png", data: "AAAA" };
    const input = read(
      user("ask"),
      reply([{ type: "toolCall", id: "c|1", name: "read", arguments: { path: "a.png" } }]),
      entry({ role: "toolResult", toolCallId: "c|1", content: [text(""), image], isError: true }),
    );
    expect(input).toMatchObject({ source: "pi", format: "anthropic" });
    expect(input.request).toEqual({
      model: "claude-test",
      messages: [
        { role: "user", content: [text("ask")] },
        { role: "assistant", content: [{ type: "tool_use", id: "c_1", name: "read", input: { path: "a.png" } }] },
        {
          role: "user",
          content: [{ type: "tool_result", tool_use_id: "c_1", content: [{ type: "image", source }], is_error: true }],
        },
      ],
    });
  });

  it("keeps only the signatures that Anthropic issued", () => {
    const content = [{ type: "thinking", thinking: "Hm.", thinkingSignature: "sig" }, text("Yes.")];
    expect(blocksOf(reply(content))[0]).toEqual({ type: "thinking", thinking: "Hm.", signature: "sig" });
    expect(blocksOf(reply(content, { api: "openai-responses" }))[0]).toEqual(text("Hm."));
  });

  it("drops an aborted response unless its calls ran", () => {
    const aborted = reply([{ type: "toolCall", id: "c", name: "ls" }], { stopReason: "aborted" });
    expect(blocksOf(user("a"), aborted, user("b"))).toEqual([text("a"), text("b")]);
    expect(blocksOf(aborted, entry({ role: "toolResult", toolCallId: "c" }))).toHaveLength(2);
  });

  it("includes the user's shell commands, except hidden ones", () => {
    const shell = { role: "bashExecution", command: "pwd", output: "/tmp", exitCode: 0 };
    expect(blocksOf(entry(shell), entry({ ...shell, excludeFromContext: true }))).toEqual([holding("$ pwd\n/tmp")]);
  });

  it("follows the active branch from its last compaction", () => {
    const blocks = blocksOf(
      node("old", null),
      node("kept", "old"),
      node("c", "kept", { type: "compaction", summary: "so far", firstKeptEntryId: "kept" }),
      node("left", "c"),
      node("b", "c", { type: "branch_summary", summary: "dead end" }),
      node("new", "b"),
    );
    expect(blocks).toEqual([holding("so far"), text("kept"), holding("dead end"), text("new")]);
  });

  it.each([{ firstKeptEntryIndex: 2 }, { retainedTail: [{ role: "user", content: "kept" }] }])(
    "finds the kept messages from %j",
    (kept) => {
      const blocks = blocksOf(
        user("old"),
        user("kept"),
        { type: "compaction", summary: "so far", ...kept },
        user("new"),
      );
      expect(blocks).toEqual([holding("so far"), text("kept"), text("new")]);
    },
  );

  it("applies context edits", () => {
    const blocks = blocksOf(
      node("a", null),
      node("b", "a"),
      node("e1", "b", { type: "context_edit", targetId: "a", replacement: null }),
      node("e2", "e1", { type: "context_edit", targetId: "b", replacement: { content: "edited" } }),
    );
    expect(blocks).toEqual([text("edited")]);
  });
});
