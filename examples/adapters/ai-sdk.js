// ANTHROPIC_API_KEY=… node examples/adapters/ai-sdk.js
import { anthropic } from "@ai-sdk/anthropic";
import { generateText, stepCountIs, tool } from "ai";
import { keepfold } from "keepfold/ai-sdk";
import { openStore } from "keepfold/recall";
import { z } from "zod";
import { hooks, readPage, task } from "./logbook.js";

const store = await openStore(":memory:");
const { prepareStep, tools } = keepfold({ budget: 8000, store, hooks });

const { text } = await generateText({
  model: anthropic("claude-sonnet-4-5"),
  tools: { readPage: tool({ inputSchema: z.object({ page: z.number() }), execute: readPage }), ...tools },
  prompt: task,
  prepareStep,
  stopWhen: stepCountIs(40),
});
console.log(text);
await store.close();
