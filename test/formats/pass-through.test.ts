import { describe, expect, it } from "vitest";
import { compact } from "../../src/index.js";
import { formats, listOf, say, toRequest, user, withList } from "../support/conversation.js";
import { read, reads } from "../support/fixtures.js";

describe.each(formats)("%s", (format) => {
  const settings = { system: "Be brief.", tools: ["Read"] };

  it("is detected in a body and in a bare array", async () => {
    const body = toRequest(format, [user("Go."), read(1)], settings);
    for (const input of [body, listOf(body)])
      expect((await compact(input, { budget: 5000 })).report.format).toBe(format);
  });

  it("keeps unknown fields of the body, in their order", async () => {
    const input = { first: { a: [1] }, ...toRequest(format, [user("Go."), ...reads(20)], settings), last: null };
    const { request } = await compact(input, { budget: 2000 });
    expect(JSON.stringify(withList(request, []))).toBe(JSON.stringify(withList(input, [])));
  });

  it("keeps unknown fields of a message that it shortens", async () => {
    const list = listOf(toRequest(format, [user("Go."), read(1, 5000)])).map((message) => ({
      ...message,
      vendor: { n: 1 },
    }));
    const { request, report } = await compact(list, { budget: 1500 });
    expect(report.messages.at(-1)?.fate).toBe("shortened");
    expect(request.at(-1)?.vendor).toEqual({ n: 1 });
  });

  it("keeps and counts an unknown block in a message that it joins to the note", async () => {
    const block = { type: "hologram", frames: Array.from({ length: 100 }, (_, n) => n) };
    const list = listOf(toRequest(format, [user("Go."), ...reads(20), say("Done.")]));
    const newest = format === "gemini" ? { role: "user", parts: [block] } : { role: "user", content: [block] };
    const { request, report } = await compact([...list, newest], { budget: 2000, keepTailRatio: 0 });
    expect(listOf(request).flatMap(({ content, parts }) => content ?? parts)).toContain(block);
    expect(report.parts.messages).toBeGreaterThan(200);
  });
});
