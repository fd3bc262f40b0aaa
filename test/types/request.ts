import type { MessageCreateParamsNonStreaming, MessageParam } from "@anthropic-ai/sdk/resources/messages";
import type { ConverseCommandInput, ConverseStreamCommandInput, Tool } from "@aws-sdk/client-bedrock-runtime";
import type { GenerateContentParameters } from "@google/genai";
import type { ModelMessage } from "ai";
import type { ChatCompletionCreateParamsStreaming } from "openai/resources/chat/completions";
import type { ResponseCreateParamsNonStreaming } from "openai/resources/responses/responses";
import { expectTypeOf } from "vitest";
import { compact, createCompactor } from "../../src/index.js";
import { recallTool } from "../../src/recall/index.js";

// Compiled by the test beside it, and never run.

declare const anthropic: MessageCreateParamsNonStreaming;
declare const chat: ChatCompletionCreateParamsStreaming;
declare const responses: ResponseCreateParamsNonStreaming;
declare const gemini: GenerateContentParameters;
declare const converse: ConverseCommandInput;
declare const converseStream: ConverseStreamCommandInput;
declare const aiSdk: ModelMessage[];
declare const bare: readonly MessageParam[];
const compactor = createCompactor();

expectTypeOf((await compact(anthropic)).request).toEqualTypeOf<MessageCreateParamsNonStreaming>();
expectTypeOf((await compact(chat)).request).toEqualTypeOf<ChatCompletionCreateParamsStreaming>();
expectTypeOf((await compact(responses)).request).toEqualTypeOf<ResponseCreateParamsNonStreaming>();
expectTypeOf((await compactor.prepare(gemini)).request).toEqualTypeOf<GenerateContentParameters>();
expectTypeOf((await compactor.prepare(aiSdk)).request).toEqualTypeOf<ModelMessage[]>();
expectTypeOf((await compactor.prepare(bare)).request).toEqualTypeOf<readonly MessageParam[]>();
expectTypeOf((await compact(converse)).request).toEqualTypeOf<ConverseCommandInput>();
expectTypeOf((await compactor.prepare(converseStream)).request).toEqualTypeOf<ConverseStreamCommandInput>();
recallTool("bedrock") satisfies Tool;

// @ts-expect-error: a string is no request
await compact("Hello.");
