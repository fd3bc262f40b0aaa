import fc from "fast-check";
import { expect, it } from "vitest";
import { BOUNDS, renderCapsule, verifyCapsule } from "../../src/handoff/index.js";
import { compact } from "../../src/index.js";
import { brokenScript } from "../support/arbitraries.js";
import { codingSession, formats, orphan, say, step, toRequest, user } from "../support/conversation.js";
import { capsuleOf, outcomeOf } from "./support.js";

const summaryOf = (transcript: unknown, fields = {}) => capsuleOf({ transcript, ...fields }).summary.text;
const chat = (script) => toRequest("openai-chat", script);

const TASK = "Parcels expire a day early. Find the cause.";
const FINDING = "The cause is that closingAfter ignores the time zone of the site.";
// What must never reach a capsule holds "canary", as prose, a name and a path.
const THOUGHT = "The bug must be in canaryThought, because src/canary_plan.ts caches the wrong day for every site.";
const OUTPUT = "FAIL src/canary_output.ts: error in canaryOutput\nexport function canaryDefined() {}";

const call = (name: string, args: Record<string, unknown>, result = OUTPUT, isError = false) =>
  step({ thinking: THOUGHT, calls: [{ name, args, result, isError }] });
const WORK = [
  user(TASK),
  call("Read", { file_path: "src/deadline.ts" }),
  call("Bash", { command: "npm test" }, `Error: ${OUTPUT}`, true),
  call("Edit", { file_path: "src/deadline.ts", new_string: "export function closingAfter() {}" }),
  ...["Task", "Skill", "AskUserQuestion", "lookup_parcel"].map((name) => call(name, { description: "look around" })),
  call("think", { thought: THOUGHT }),
  call("TaskCreate", { subject: "Test the refusals" }, "Task #7 created by canaryOutput"),
  call("TaskUpdate", { taskId: "7", status: "completed" }),
  say(`<think>${THOUGHT}</think>${FINDING}`, { thinking: THOUGHT }),
];

it.each(formats)("quotes what was said and done in %s, and no reasoning or output", (format) => {
  const summary = summaryOf(toRequest(format, WORK, { system: "You are canarySystem." }));
  const kept = [TASK, FINDING, "npm test (failed)", "deadline.ts (changed", "[to-do completed] Test the refusals"];
  for (const text of kept) expect(summary).toContain(text);
  expect(summary).not.toMatch(/canary/i);
});

it.each(
  [
    `<bash-stdout>${OUTPUT}</bash-stdout>`,
    `<returncode>1</returncode>\n<output>${OUTPUT}</output>`,
    `Observation: ${OUTPUT}`,
    `<system-reminder>\nResult of calling the Read tool: ${OUTPUT}\n</system-reminder>`,
    `<user_shell_command>\n${OUTPUT}\n</user_shell_command>`,
    `Base directory for this skill: /skills/a\n${OUTPUT}`,
    [
      { type: "text", text: "Look.\n--- Content from referenced files ---" },
      { type: "text", text: OUTPUT },
    ],
    `This session is being continued from another.\nAnalysis:\n${THOUGHT}\nSummary:\nAll is well.`,
  ].map((content) => [content]),
)("leaves out what a client pasted into the user's message: %j", (content) => {
  const summary = summaryOf([
    { role: "user", content: TASK },
    { role: "assistant", content: "Testing.\n```bash\nnpm test\n```" },
    { role: "user", content },
    { role: "observation", content: OUTPUT },
    { role: "assistant", content: `${THOUGHT}</think>${FINDING}` },
  ]);
  expect(summary).toContain(FINDING);
  expect(summary).not.toMatch(/canary/i);
});

const text = (value: string) => ({ type: "text", text: value });
const LOGS = {
  pi: [
    { type: "session", id: "s" },
    ...[
      { role: "user", content: TASK },
      { role: "bashExecution", command: "ls", output: OUTPUT, exitCode: 0 },
      { role: "assistant", api: "other", content: [{ type: "thinking", thinking: THOUGHT }, text(FINDING)] },
    ].map((message) => ({ type: "message", message })),
  ],
  opencode: [
    { info: { role: "user" }, parts: [text(TASK), { ...text(OUTPUT), synthetic: true }] },
    { info: { role: "assistant" }, parts: [{ type: "reasoning", text: THOUGHT }, text(FINDING)] },
  ],
  "Claude Code": toRequest("anthropic", WORK).messages.map((message, at) => ({
    ...{ type: message.role, message },
    ...{ uuid: `${at}`, parentUuid: at ? `${at - 1}` : null },
  })),
  Codex: toRequest("openai-responses", WORK).input.map((payload) => ({ type: "response_item", payload })),
  "Gemini CLI": [
    { sessionId: "s", projectHash: "p" },
    { id: "1", type: "user", content: TASK },
    { id: "2", type: "gemini", content: "", toolCalls: [{ id: "c", name: "glob", args: {}, result: OUTPUT }] },
    { id: "3", type: "gemini", content: [{ text: THOUGHT, thought: true, thoughtSignature: "s" }, { text: FINDING }] },
  ],
};

it.each(Object.entries(LOGS))("reads a session log of %s", (_, records) => {
  const summary = summaryOf(`\ufeff${records.map((record) => JSON.stringify(record)).join("\r\n")}`);
  for (const kept of [TASK, FINDING]) expect(summary).toContain(kept);
  expect(summary).not.toMatch(/canary/i);
});

it("takes from a fold's note only what was said and changed", async () => {
  const history = toRequest("anthropic", [...WORK, user("Go on."), ...codingSession(3, 4, { resultWords: 4000 })]);
  const { request, fold } = await compact(history, { budget: 5000, pins: ["Never push to main."] });
  expect(fold.note).toMatch(/canary/);
  const viaCaller = [{ role: "user", content: renderCapsule(capsuleOf({ summary: fold.note })) }];
  for (const summary of [summaryOf(request), summaryOf(viaCaller)]) {
    for (const kept of [TASK, "[pinned] Never push to main.", "deadline.ts (changed"]) expect(summary).toContain(kept);
    expect(summary).not.toMatch(/canary/i);
  }
});

it("keeps a provider's summary of the turns that it took away", () => {
  const compacted = { role: "assistant", content: [{ type: "compaction", content: FINDING }] };
  expect(summaryOf([compacted, { role: "user", content: "Go on." }])).toContain(`[summary by provider] ${FINDING}`);
});

it("blanks credentials, the user's included", () => {
  const pem = "-----BEGIN PRIVATE KEY-----\nhunter2hunter2\n-----END PRIVATE KEY-----";
  const summary = summaryOf(chat([user(`Use DB_PASSWORD=hunter2hunter2 and\n${pem}\nto log in.`), say("Done.")]));
  expect(summary).toContain("DB_PASSWORD=[secret] and\n[secret]\nto log in.");
});

it("fills the room that the other fields leave, in bytes", () => {
  const session = chat([user('荷物の期限が "一日" 早い。\n'.repeat(900)), ...codingSession(1, 300)]);
  const refs = Array.from({ length: 32 }, () => "x".repeat(450));
  const crowded = capsuleOf({ transcript: session, taskRefs: refs, resultRefs: refs, evidenceRefs: refs });
  expect(Buffer.byteLength(JSON.stringify(verifyCapsule(crowded)))).toBeGreaterThan(BOUNDS.capsule - 1500);
  for (const maxSummaryBytes of [1024, 4000, BOUNDS.summary]) {
    const bytes = Buffer.byteLength(summaryOf(session, { maxSummaryBytes }));
    expect([bytes > maxSummaryBytes * 0.6, bytes <= maxSummaryBytes]).toEqual([true, true]);
  }
});

it.each([
  ["the engine", { transcript: chat([user(TASK), user("Never touch the billing tables."), ...WORK.slice(1)]) }],
  ["the caller", { summary: `${TASK}\nNever touch the billing tables.\n${FINDING}` }],
])("carries a summary by %s through five more handoffs", (_, first) => {
  let capsule = capsuleOf({ ...first, blockers: ["A canary blocker, since lifted."] });
  for (let hop = 1; hop <= 5; hop++) {
    const opening = `Here is your handoff:\n${renderCapsule(capsule)}\n`.replaceAll("\n", "\r\n");
    const before = user("<system-reminder>\nContents of CLAUDE.md: be brief.\n</system-reminder>");
    const script = [before, user(opening), say("Ready."), user(`Now do job ${hop}.`), ...codingSession(hop, 120)];
    capsule = capsuleOf({ transcript: toRequest(formats[hop % formats.length], script) });
    const summary = capsule.summary.text;
    for (const kept of [TASK, "Never touch the billing tables.", FINDING, "job 1.", `job ${hop}.`]) {
      expect(summary).toContain(kept);
    }
    expect(summary.match(/keepfold-\w+|canary|Excerpts that|^>/gm)).toEqual([
      "keepfold-note",
      "Excerpts that",
      "keepfold-note",
    ]);
  }
});

it("takes an opening message for one only at the start", () => {
  const opening = renderCapsule(capsuleOf({ summary: "The canary was approved." }));
  expect(summaryOf(chat([user(TASK), call("Read", {}, opening), orphan(opening)]))).not.toContain("canary");
  expect(summaryOf(chat([user(TASK), call("Read", {}), user(opening)]))).not.toMatch(/^\[summary/m);
  expect(summaryOf(chat([user(`<bash-stdout>\n${opening}\n</bash-stdout>`), user(TASK)]))).not.toContain("canary");
  expect(summaryOf(chat([user("Hi"), say("Hello."), user(opening)]))).toContain("[summary by caller] The canary");
});

it("writes a capsule that verifies from any history, however broken", () => {
  const property = fc.property(brokenScript, fc.constantFrom(...formats), (script, format) => {
    const transcript = toRequest(format, [user(TASK), ...script]);
    expect(verifyCapsule(capsuleOf({ transcript, format, maxSummaryBytes: 2000 })).summary.text).toContain(TASK);
  });
  fc.assert(property, { seed: 5, numRuns: 100 });
});

it.each([[[]], [""], ["Hello"], [{}], [null], [[1]], [[{ type: "human", content: "Fix it." }]]])(
  "refuses the transcript %j",
  (transcript) => {
    expect(outcomeOf(() => summaryOf(transcript))).toBe("INVALID_INPUT");
  },
);
