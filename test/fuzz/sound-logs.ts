// A short session in each agent's log, with branches, compactions and whatever else its reader has a case for.

const text = (text: string) => ({ type: "text", text });
const image = { type: "image", mimeType: "image/png", data: "AAAA" };

const claude = (type: string, uuid: string, parentUuid: string | null, content: unknown, id = uuid) => ({
  type,
  uuid,
  parentUuid,
  message: { id, role: type, model: "claude-test", content },
});
const codexItem = (payload: object) => ({ type: "response_item", payload });
const codexUser = (text: string) => ({ type: "message", role: "user", content: [{ type: "input_text", text }] });
const pi = (id: string, parentId: string | null, message: object) => ({ type: "message", id, parentId, message });
const piReply = { role: "assistant", api: "anthropic-messages", provider: "anthropic", model: "m", stopReason: "stop" };
const opencodeTool = (callID: string, state: object) => ({ type: "tool", tool: "read", callID, state });
const geminiResult = [{ functionResponse: { id: "c", name: "ls", response: { output: "ok" } } }];

export const SOUND_LOGS: Record<string, object[]> = {
  "claude-code": [
    claude("user", "a", null, "Earlier."),
    {
      type: "system",
      subtype: "compact_boundary",
      uuid: "b",
      parentUuid: null,
      logicalParentUuid: "a",
      compactMetadata: { preservedSegment: { headUuid: "a", anchorUuid: "c", tailUuid: "a" } },
    },
    { ...claude("user", "c", "b", "Go."), isCompactSummary: true },
    claude("assistant", "d", "c", [{ type: "thinking", thinking: "Hm.", signature: "s" }], "m"),
    claude("assistant", "e", "d", [{ type: "tool_use", id: "x", name: "Read", input: { path: "a" } }], "m"),
    claude("user", "f", "e", [{ type: "tool_result", tool_use_id: "x", content: [text("ok")] }]),
    { type: "attachment", uuid: "g", parentUuid: "f", attachment: { type: "queued_command", prompt: "Also." } },
    { ...claude("user", "h", "g", "Aside."), isSidechain: true },
    claude("assistant", "i", "g", [text("Done.")]),
  ],
  codex: [
    { type: "session_meta", payload: { base_instructions: { text: "Be brief." } } },
    { type: "turn_context", payload: { model: "gpt-5" } },
    codexItem(codexUser("Earlier.")),
    { type: "compacted", payload: { message: "So far." } },
    { type: "compacted", payload: { message: "", replacement_history: [codexUser("Go.")] } },
    codexItem({ type: "reasoning", summary: [], encrypted_content: "opaque" }),
    codexItem({ type: "function_call", call_id: "c", name: "shell", arguments: "{}" }),
    codexItem({ type: "function_call_output", call_id: "c", output: "ok" }),
    codexItem(codexUser("Undone.")),
    { type: "event_msg", payload: { type: "thread_rolled_back", num_turns: 1 } },
  ],
  pi: [
    { type: "session", id: "s", version: 3 },
    pi("a", null, { role: "user", content: "Go." }),
    pi("b", "a", {
      ...piReply,
      content: [
        { type: "thinking", thinking: "Hm.", thinkingSignature: "s" },
        { type: "toolCall", id: "c|1", name: "read", arguments: { path: "a" } },
      ],
    }),
    pi("c", "b", { role: "toolResult", toolCallId: "c|1", content: [text("ok"), image], isError: false }),
    { type: "compaction", id: "d", parentId: "c", summary: "So far.", firstKeptEntryId: "b" },
    pi("e", "d", { role: "bashExecution", command: "ls", output: "a", exitCode: 1 }),
    { type: "branch_summary", id: "f", parentId: "e", summary: "Elsewhere." },
    { type: "custom_message", id: "g", parentId: "f", content: "Note." },
    pi("h", "g", { ...piReply, content: [text("Done.")] }),
  ],
  opencode: [
    {
      info: { id: "s", revert: { messageID: "e", partID: "p" } },
      messages: [
        { info: { id: "a", role: "user" }, parts: [{ type: "compaction", tail_start_id: "a" }] },
        {
          info: { id: "b", role: "assistant", parentID: "a", summary: true, finish: "stop" },
          parts: [text("So far.")],
        },
        {
          info: { id: "c", role: "user" },
          parts: [text("Go."), { type: "file", mime: "image/png", url: "data:image/png;base64,AAAA" }],
        },
        {
          info: { id: "d", role: "assistant", modelID: "m" },
          parts: [
            { type: "reasoning", text: "Hm.", metadata: { anthropic: { signature: "s" } } },
            opencodeTool("x", { status: "completed", input: {}, output: "ok", time: {}, attachments: [] }),
            { type: "step-start" },
            opencodeTool("y", { status: "error", input: {}, error: "no" }),
          ],
        },
        { info: { id: "e", role: "user" }, parts: [{ id: "p", ...text("Undone.") }] },
      ],
    },
  ],
  "gemini-cli": [
    { sessionId: "s", projectHash: "p" },
    { $set: { messages: [{ id: "a", type: "user", content: [{ text: "Go." }] }] } },
    {
      id: "b",
      type: "gemini",
      content: "Looking.",
      model: "gemini-test",
      thoughts: [{ subject: "Plan" }],
      toolCalls: [{ id: "c", name: "ls", args: {}, result: geminiResult }],
    },
    { id: "c", type: "info", content: "An update is available." },
    { id: "d", type: "user", content: "Undone." },
    { $rewindTo: "d" },
  ],
};
