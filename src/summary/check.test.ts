import { expect, it } from "vitest";
import { checkReply } from "./check.js";

const LOG = "WARN connection to the replica was refused, retrying\n";
const source = `[tool bash] ${LOG.repeat(50)} TypeError in src/parser.ts at readToken`;
const check = (text: string) =>
  checkReply({ text, finishReason: "stop" }, { cap: 2000, count: ({ length }) => length / 4, source });
const shards = Array.from({ length: 40 }, (_, n) => `- Shard ${n}: ${LOG}`).join("");

it.each([
  [" \n", "empty"],
  ["...", "empty"],
  ["N/A", "empty"],
  ["[object Object]", "empty"],
  ["[Insert summary here]", "empty"],
  ["No summary available.", "empty"],
  ["Previous conversation was too long to summarize.", "empty"],
  ["<think>First I should", "empty"],
  ["Error: 429 Too Many Requests", "error"],
  ["Error generating summary: connection reset", "error"],
  ["API Error: 529 overloaded", "error"],
  ['{"error":{"message":"bad key"}}', "error"],
  ["<html><title>502 Bad Gateway</title></html>", "error"],
  ["Rate limit exceeded. Try again later.", "error"],
  ["I'm sorry, but I can't help with that.", "refusal"],
  ["I cannot summarize this content.", "refusal"],
  ["申し訳ありませんが、お手伝いできません。", "refusal"],
  ["抱歉，我无法完成。", "refusal"],
  ["Please provide the conversation you would like summarized.", "refusal"],
  ["I don't see any conversation history.", "refusal"],
  ["Hello! How can I help you today?", "refusal"],
  [`The parser was written. ${"Then it was tested.\nThen it was fixed.\n".repeat(8)}`, "loop"],
  [`It was ${"the ".repeat(100)}`, "loop"],
  ["然后检查文件。".repeat(40), "loop"],
  [LOG.repeat(60), "loop"],
])("turns down %j", (text, reason) => {
  expect(check(text)).toMatchObject({ ok: false, reason });
});

it.each([
  "Error handling was reworked, and the 429 retries now pass.",
  "TypeError: undefined in src/parser.ts came from readToken.",
  "Error: ENOENT was traced to a missing folder.",
  "I could not reproduce the crash. I'm sorry was the reply that the bot gave.",
  "No changes were made to the history table.",
  "Task: a chat bot. It opens with a greeting.",
  "ユーザーはパーサーの作成を依頼し、完了した。",
  `Every shard failed:\n${shards}`,
  `The migration stalled, and its log showed:\n${LOG.repeat(6)}Next: restart the replica.`,
  `Done\n${"-".repeat(200)}\nOpen`,
])("accepts %j", (text) => {
  expect(check(text).ok).toBe(true);
});

it("drops reasoning that a server left in the text", () => {
  expect(check("<think>Hm.</think>\nThe parser is done.")).toEqual({ ok: true, text: "The parser is done." });
});
