import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { holdAnswer } from "./hold-answer.js";
import type { Heard } from "./plan.js";

const key = fc.constantFrom(..."type usage usageMetadata error response message delta __proto__".split(" "));
const count = fc.constantFrom("input_tokens", "prompt_tokens", "promptTokenCount", "iterations", "stop_reason");
const word = fc.constantFrom("error", "ping", "prompt is too long", "model_context_window_exceeded", "é😀\0\ud800");
const leaf = fc.oneof(word, fc.double(), fc.jsonValue({ maxDepth: 1 }));
const event = fc.dictionary(key, fc.oneof(leaf, fc.dictionary(fc.oneof(key, count), leaf)));
const piece = fc.oneof(
  { weight: 4, arbitrary: event.map((value) => `data: ${JSON.stringify(value)}\n\n`) },
  event.map((value) => JSON.stringify([value])),
  fc.constantFrom("\r", "\r\n", "\ufeff", ": ping\n", "retry: x\n", "data", "data: [DONE]\n\n", "data: [".repeat(999)),
);
const answers = fc.record({
  api: fc.constantFrom("anthropic", "openai-chat", "openai-responses", "gemini"),
  status: fc.constantFrom(200, 200, 400),
  contentType: fc.constantFrom("text/event-stream", "application/json", undefined),
  encoding: fc.constantFrom(undefined, undefined, "gzip", "br", "zstd"),
  pieces: fc.array(piece),
  size: fc.integer({ min: 1, max: 300 }),
});

test("any answer passes unchanged, and says the same however it is cut into chunks", async () => {
  const property = fc.asyncProperty(answers, async ({ api, pieces, size, ...head }) => {
    // Under the other encodings it is corrupt.
    const bytes = head.encoding === "gzip" ? gzipSync(pieces.join("")) : Buffer.from(pieces.join(""));
    async function hear(length: number) {
      async function* body() {
        for (let at = 0; at < bytes.length; at += length) yield bytes.subarray(at, at + length);
      }
      const held = await holdAnswer(api, { ...head, body: body(), cancel: () => undefined }, 60_000);
      const heard: Heard[] = [];
      const chunks: Uint8Array[] = [];
      for await (const chunk of held.release((each) => heard.push(each))) chunks.push(chunk);
      expect([bytes.equals(Buffer.concat(chunks)), heard.length]).toEqual([true, 1]);
      return heard;
    }
    expect(await hear(size)).toEqual(await hear(bytes.length));
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
