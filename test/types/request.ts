import type { MessageCreateParamsNonStreaming, MessageParam } from "@anthropic-ai/sdk/resources/messages";
import type { GenerateContentParameters } from "@google/genai";
import type { ModelMessage } from "ai";
import type { ChatCompletionCreateParamsStreaming } from "openai/resources/chat/completions";
import type { ResponseCreateParamsNonStreaming } from "openai/resources/responses/responses";
import { expectTypeOf } from "vitest";
import { compact, createCompactor } from "../../src/index.js";

// Compiled by the test beside it, and never run.

declare const anthropic: MessageCreateParamsNonStreaming;
declare const chat: ChatCompletionCreateParamsStreaming;
declare const responses: ResponseCreateParamsNonStreaming;
declare const gemini: GenerateContentParameters;
declare const aiSdk: ModelMessage[];
declare const bare: readonly MessageParam[];
const compactor = createCompactor();

expectTypeOf((await compact(anthropic)).request).toEqualTypeOf<MessageCreateParamsNonStreaming>();
expectTypeOf((await compact(chat)).request).toEqualTypeOf<ChatCompletionCreateParamsStreaming>();
expectTypeOf((await compact(responses)).request).toEqualTypeOf<ResponseCreateParamsNonStreaming>();
expectTypeOf((await compactor.prepare(gemini)).request).toEqualTypeOf<GenerateContentParameters>();
expectTypeOf((await compactor.prepare(aiSdk)).request).toEqualTypeOf<ModelMessage[]>();
expectTypeOf((await compactor.prepare(bare)).request).toEqualTypeOf<readonly MessageParam[]>();

// @ts-expect-error: a string is no request
await compact("Hello.");
