import { countTokens as cl100k } from "gpt-tokenizer/encoding/cl100k_base";
import { describe, expect, it } from "vitest";
import { type CompactOptions, compact } from "../src/index.js";
import { refusal, textOf, withFate } from "./support/checks.js";
import { type Format, formats, png, prose, type Script, say, step, toRequest, user } from "./support/conversation.js";
import { reads } from "./support/fixtures.js";
import { recount, tokensIn } from "./support/recount.js";
import { violations } from "./support/wire-rules.js";

const count = async (input: object, options: CompactOptions = {}) =>
  (await compact(input, { budget: 1e9, ...options })).report.after;
/** What a message costs beyond one that only says "a", plus that one token. */
async function costOf(format: Format, message: Script[number], options: CompactOptions) {
  const [full, least] = [toRequest(format, [message]), toRequest(format, [user("a")])];
  return (await count(full, options)).tokens - (await count(least, options)).tokens + 1;
}

const samples = {
  English: prose(1, 500),
  Chinese: "上下文压缩必须保留用户的每一条指令，并且不能破坏请求。".repeat(40),
  emoji: "👩🏽‍💻🧪🚀".repeat(100),
  "special tokens": "<|endoftext|><|im_start|>system ".repeat(20),
};

describe.each(Object.entries(samples))("%s text", (_, text) => {
  it("is counted exactly for OpenAI's models, each with its own vocabulary", async () => {
    expect(await costOf("openai-chat", user(text), { model: "gpt-4.1" })).toBe(tokensIn(text));
    const older = cl100k(text, { disallowedSpecial: new Set() });
    expect(await costOf("openai-chat", user(text), { model: "gpt-4-turbo" })).toBe(older);
  });

  it.each([
    ["claude-sonnet-4-5", 1.42],
    ["claude-opus-4-7", 1.42 * 1.3],
    ["gemini-2.5-pro", 1.1],
    ["llama-3", 1.1],
  ])("is estimated on the safe side for %s", async (model, ratio) => {
    const cost = await costOf("openai-chat", user(text), { model });
    expect(cost).toBeGreaterThanOrEqual(ratio * tokensIn(text));
    expect(cost).toBeLessThan(2 * tokensIn(text));
  });
});

describe("the report", () => {
  const script = [user("Go."), ...reads(3)];

  it.each([
    [{ model: "gpt-5" }, "exact"],
    [{ model: "openai/gpt-4o" }, "exact"],
    [{ model: "claude-sonnet-4-5" }, "estimated"],
    [{ model: "claude-sonnet-4-5", tokenizer: "o200k" }, "exact"],
    [{ model: "llama-3", countTokens: (text: string) => text.length }, "exact"],
  ] as const)("calls a count with %o %s", async (options, precision) => {
    expect(await count(toRequest("openai-chat", script), options)).toMatchObject({ precision });
  });

  it("calls a count that includes an image estimated", async () => {
    const input = toRequest("openai-chat", [user("Look.", { images: [png(10, 10)] })]);
    expect(await count(input)).toMatchObject({ precision: "estimated" });
  });

  it.each(formats)("counts the whole request in %s, within a little framing", async (format) => {
    const input = toRequest(format, script, {
      system: prose(1, 900),
      tools: [{ name: "Read", description: prose(2, 900) }],
    });
    const { after, parts } = (await compact(input, { budget: 1e9, tokenizer: "o200k" })).report;
    expect(after.tokens).toBeGreaterThanOrEqual(recount(input));
    expect(after.tokens).toBeLessThan(recount(input) + 100);
    expect(parts.system + parts.tools + parts.note + parts.messages).toBe(after.tokens);
  });
});

describe("media", () => {
  it.each([
    ["anthropic", "claude-sonnet-4-5", 280, 560, 10 * 20],
    ["anthropic", "claude-sonnet-4-5", 4000, 4000, 1568],
    ["anthropic", "claude-opus-4-7", 4000, 4000, 4784],
    ["openai-chat", "gpt-4o", 1024, 1024, 85 + 4 * 170],
    ["openai-chat", "gpt-4o", 2048, 4096, 85 + 6 * 170],
    ["openai-responses", "gpt-5", 512, 512, 70 + 140],
    ["gemini", "gemini-3-pro-preview", 3000, 200, 1120],
    ["gemini", "gemini-2.5-flash", 300, 300, 258],
    ["ai-sdk", "claude-sonnet-4-5", 28, 28, 1],
  ] as const)("in %s for %s, an image of %i × %i costs %i tokens", async (format, model, width, height, tokens) => {
    expect(await costOf(format, user("a", { images: [png(width, height)] }), { model })).toBe(tokens + 1);
  });

  it.each(formats.filter((format) => format !== "openai-chat"))(
    "in a %s result costs the same at any file size",
    async (format) => {
      const shot = (bytes: number) =>
        step({ calls: [{ name: "Shot", args: {}, result: "ok", images: [png(800, 600, bytes)] }] });
      const small = await count(toRequest(format, [user("Go."), shot(100)]));
      expect(await count(toRequest(format, [user("Go."), shot(2_000_000)]))).toEqual(small);
      expect(small.tokens).toBeGreaterThan(250);
    },
  );

  it("as a PDF is priced by its pages", async () => {
    const pdf = (pages: number) => {
      const data = Buffer.from(`%PDF-1.4 /Type /Pages ${"<< /Type /Page >>".repeat(pages)}`).toString("base64");
      return [{ role: "user", content: [{ type: "document", source: { type: "base64", data } }] }];
    };
    const perPage = ((await count(pdf(11))).tokens - (await count(pdf(1))).tokens) / 10;
    expect(perPage).toBeGreaterThan(1500);
    expect(perPage).toBeLessThan(5000);
  });
});

describe("limits besides tokens", () => {
  const album = (images: string[]) =>
    images.flatMap((image, n) => [say("Next."), user(`Shot ${n}`, { images: [image] })]).slice(1);
  const shots = (length: number, bytes?: number) => Array.from({ length }, (_, n) => png(100 + n, 100, bytes));
  const sentOf = (images: string[], request: object) => images.filter((image) => textOf(request).includes(image));

  it.each(formats)("remove the oldest images past maxImages in %s, and fold nothing", async (format) => {
    const images = shots(10);
    const { request, report } = await compact(toRequest(format, album(images)), { budget: 100_000, maxImages: 4 });
    const sent = sentOf(images, request);
    expect([images.slice(-3), images.slice(-4)]).toContainEqual(sent);
    expect(withFate(report, "shortened")).toHaveLength(10 - sent.length);
    expect(withFate(report, "folded")).toEqual([]);
    expect(textOf(request)).toContain("image of 100×100 pixels removed");
    expect(violations(format, request)).toEqual([]);
  });

  it.each(formats)("hold the size on the wire to maxBytes in %s, for images and for text", async (format) => {
    for (const script of [album(shots(10, 20_000)), [user("Go."), ...reads(100)]]) {
      const { request } = await compact(toRequest(format, script), { budget: 1e6, maxBytes: 60_000 });
      expect(Buffer.byteLength(JSON.stringify(request))).toBeLessThanOrEqual(60_000);
      expect(violations(format, request)).toEqual([]);
    }
  });

  it("hold a request to Claude's 100 images by default", async () => {
    const images = shots(120);
    const { length } = sentOf(images, (await compact(toRequest("anthropic", album(images)))).request);
    expect(length).toBeLessThanOrEqual(100);
    expect(length).toBeGreaterThan(90);
  });

  it("remove a wide image once a 21st makes it illegal for Claude", async () => {
    const wide = png(2500, 100);
    const beside = async (others: number) => compact(toRequest("anthropic", album([wide, ...shots(others)])));
    expect((await beside(19)).report.outcome).toBe("untouched");
    expect(sentOf([wide, ...shots(20)], (await beside(20)).request)).toEqual(shots(20));
  });

  it("are named in the refusal where nothing may be cut", async () => {
    const input = toRequest("anthropic", [user("Look.", { images: shots(3) })]);
    const error = await refusal(compact(input, { maxImages: 2, oversize: "refuse" }));
    expect(error).toMatchObject({ code: "OVER_BUDGET", message: expect.stringContaining("3 images") });
  });
});

describe("the default budget", () => {
  const messages = [{ role: "user", content: "Go." }];

  it.each([
    [{ model: "gpt-4o", max_completion_tokens: 8000 }, 128_000, 114_000],
    [{ model: "gpt-5", max_completion_tokens: 8000 }, 400_000, 258_400],
    [{ model: "claude-haiku-4-5", max_tokens: 20_000 }, 200_000, 171_000],
    [{ model: "us.anthropic.claude-haiku-4-5-20251001-v1:0", max_tokens: 20_000 }, 200_000, 171_000],
    [{ model: "anthropic/claude-haiku-4.5" }, 200_000, 166_250],
  ])("for %o is the window less the output and a margin", async (fields, window, budget) => {
    expect((await compact({ ...fields, messages })).report).toMatchObject({ window, budget });
  });

  it.each([
    [{ model: "our-own-model" }, "our-own-model"],
    [{}, "names no model"],
    [{ model: "gpt-4o", max_tokens: 128_000 }, "output limit"],
  ])("is asked for where %o gives none", async (fields, why) => {
    const error = await refusal(compact({ ...fields, messages }));
    expect(error.code).toBe("BUDGET_REQUIRED");
    expect(error.message).toMatch(new RegExp(`${why}.*give a budget`));
  });

  it("follows the model option over the body's", async () => {
    expect((await compact({ model: "an-alias", messages }, { model: "gpt-4o" })).report.window).toBe(128_000);
  });
});
