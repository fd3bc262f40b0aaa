import { generateText, streamText, ToolLoopAgent, tool, wrapLanguageModel } from "ai";
import { keepfold } from "keepfold/ai-sdk";
import type { Store } from "keepfold/recall";
import { expectTypeOf } from "vitest";
import { z } from "zod";

// Compiled against versions 6 and 7 of the SDK, and never run.

declare const model: Parameters<typeof wrapLanguageModel>[0]["model"];
declare const store: Store;
const read = tool({ inputSchema: z.object({ path: z.string() }), execute: async ({ path }) => path.length });
const { middleware, prepareStep, tools: recall } = keepfold({ store });
const tools = { read, ...recall };

const { staticToolCalls } = await generateText({ model, tools, prepareStep, prompt: "Go." });
expectTypeOf(staticToolCalls.map(({ toolName }) => toolName)).toEqualTypeOf<("read" | "keepfold_recall")[]>();

const providerOptions = { keepfold: { conversation: "chat-1", pins: ["Be brief."] } };
streamText({ model: wrapLanguageModel({ model, middleware }), tools, providerOptions, prompt: "Go." });
new ToolLoopAgent({ model, tools: { read, ...keepfold().tools }, prepareStep });
new ToolLoopAgent({ model, tools, prepareStep: (step) => ({ ...prepareStep(step), activeTools: ["read"] }) });

// @ts-expect-error: the adapter knows its format
keepfold({ format: "anthropic" });
