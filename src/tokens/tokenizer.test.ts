import { countTokens as cl100k } from "gpt-tokenizer/encoding/cl100k_base";
import { countTokens as o200k } from "gpt-tokenizer/encoding/o200k_base";
import { describe, expect, it } from "vitest";
import { random } from "../../test/support/filler.js";
import { loadTokenizer } from "./tokenizer.js";

describe.each([
  ["o200k", o200k],
  ["cl100k", cl100k],
] as const)("a long text in %s", (name, whole) => {
  it("is counted as if in one piece", async () => {
    const { pick } = random(1);
    const pieces = [
      "word",
      "It",
      "'s",
      "'LL",
      " ",
      "  ",
      "\n",
      "\r\n",
      "7",
      "2024",
      "/",
      ".",
      "語",
      "🚀",
      "𝐀",
      "e\u0301",
    ];
    const text = Array.from({ length: 300_000 }, () => pick(pieces)).join("");
    expect((await loadTokenizer(name))(text)).toBe(whole(text));
  });

  it.each(["a", " ", "-", "7", "語", "🚀"])("that is a run of %j is never undercounted", async (character) => {
    const text = `x${character.repeat(101_000)}`;
    const [counted, exact] = [(await loadTokenizer(name))(text), whole(text)];
    expect(counted).toBeGreaterThanOrEqual(exact);
    expect(counted).toBeLessThanOrEqual(exact + 30);
  });
});
