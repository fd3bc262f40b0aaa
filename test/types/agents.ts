import { Agent, type Model, OpenAIProvider, Runner } from "@openai/agents";
import { keepfold as forLangChain } from "keepfold/langchain";
import { keepfold } from "keepfold/openai-agents";
import { createAgent, tool, toolRetryMiddleware } from "langchain";
import { expectTypeOf } from "vitest";
import { z } from "zod";

// Compiled by the test beside it, and never run.

declare const model: Model;
const adapter = keepfold({ budget: 8000 });
new Runner({ modelProvider: adapter.provider(new OpenAIProvider()) });
new Agent<{ user: string }>({ name: "Clerk", model: adapter.model(model, "gpt-5"), tools: [...adapter.tools] });

const agent = createAgent({
  model: "anthropic:claude-sonnet-4-5",
  tools: [tool(() => "", { name: "read", schema: z.object({}) })],
  responseFormat: z.object({ answer: z.number() }),
  middleware: [toolRetryMiddleware(), forLangChain()],
});
expectTypeOf((await agent.invoke({ messages: "Go." })).structuredResponse.answer).toEqualTypeOf<number>();
