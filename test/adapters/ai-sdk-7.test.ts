import type { MockLanguageModelV3 } from "ai/test";
import { MockLanguageModelV4 } from "ai-v7/test";
import { expect, it, vi } from "vitest";
import { keepfold } from "../../src/adapters/ai-sdk.js";
import { compact } from "../../src/index.js";
import { prose } from "../support/conversation.js";
import { testAiSdk } from "./ai-sdk-suite.js";

vi.mock("ai", () => import("ai-v7"));

it("runs on version 7", () => {
  const { model } = keepfold().prepareStep({ model: new MockLanguageModelV4() as never });
  expect(model).toMatchObject({ specificationVersion: "v4" });
});

it("counts and cuts a file that is given as text", async () => {
  const file = (text: unknown) => [
    { role: "user", content: [{ type: "file", mediaType: "text/plain", data: { type: "text", text } }] },
  ];
  const { request } = await compact(file(prose(1, 9000)), { budget: 7000, tokenizer: "o200k" });
  expect(request).toEqual(file(expect.stringContaining("cut by keepfold")));
});

testAiSdk(MockLanguageModelV4 as unknown as typeof MockLanguageModelV3);
