import { expect, it } from "vitest";
import { classifyError } from "./classify-error.js";

it.each<[string, number?]>([
  ["prompt is too long: 210000 tokens > 200000 maximum", 200_000],
  ["input length and `max_tokens` exceed context limit: 190000 + 20000 > 200000", 200_000],
  ["model_context_window_exceeded"],
  ["maximum context length is 8,192 tokens. However, your messages resulted in 9000 tokens", 8192],
  ["Input tokens exceed the configured limit of 272000 tokens", 272_000],
  ["Your input exceeds the context window of this model"],
  ["The input token count (9000) exceeds the maximum number of tokens allowed (8192)", 8192],
  ["Input is too long for requested model"],
  ["exceeds the maximum allowed input length of 8192 tokens", 8192],
  ["Please reduce the length of the messages or completion"],
  ["maximum prompt length is 8192 but the request contains 9000 tokens", 8192],
  ["Prompt contains 9000 tokens, too large for model with 8192 maximum context length", 8192],
  ["you requested 100 output tokens and your prompt contains at least 8093 input tokens"],
  ['{"type":"exceed_context_size_error","n_prompt_tokens":9000,"n_ctx":8192}', 8192],
  ["the prompt is longer than the context length currently available"],
  ["prompt too long; exceeded max context length by 12 tokens"],
  ["is longer than the model's context length (8192 tokens)", 8192],
  ["prompt token count of 9000 exceeds the limit of 8192", 8192],
  ["exceeded model token limit: 8192", 8192],
  ["context window exceeds limit"],
  ["Range of input length should be [1, 8192]", 8192],
  ["Prompt exceeds max length"],
  ["litellm.ContextWindowExceededError"],
])("knows the overflow %j, also inside a stream", (text, limit) => {
  for (const status of [400, 200, undefined])
    expect(classifyError({ status, text })).toEqual({ kind: "overflow", limit });
});

it.each([
  [429, "Request too large on tokens per min (TPM): Limit 30000, Requested 45000", "ceiling"],
  [413, "rate_limit_exceeded: tokens per minute (TPM): Limit 6000, Requested 9000", "ceiling"],
  [429, "tokens per min (TPM): Limit 30000, Used 29000, Requested 4000", "throttle"],
  [400, "ThrottlingException: Too many tokens, please wait before trying again", "throttle"],
  [529, "overloaded_error", "throttle"],
  [400, "You have reached your spend limit", "other"],
  [413, "Request Entity Too Large", "bytes"],
  [400, "image dimensions exceed max allowed size for many-image requests", "media"],
  [400, "string too long. Expected a string with maximum length 64", "other"],
  [400, "tool_use ids were found without tool_result blocks", "other"],
  [500, "Jinja Exception: roles must alternate", "other"],
  [400, "max_tokens: 9000 > 8192, which is the maximum allowed number of output tokens", "output-limit"],
  [502, "", "transient"],
  [400, "", "overflow"],
])("reads %i %j as %s", (status, text, kind) => {
  expect(classifyError({ status, text }).kind).toBe(kind);
});
