// npm install --prefix examples/mastra && ANTHROPIC_API_KEY=… node examples/mastra/agent.js
import { anthropic } from "@ai-sdk/anthropic";
import { Agent } from "@mastra/core/agent";
import { createTool } from "@mastra/core/tools";
import { wrapLanguageModel } from "ai";
import { keepfold } from "keepfold/ai-sdk";
import { openStore } from "keepfold/recall";
import { z } from "zod";
import { hooks, readPage, task } from "../adapters/logbook.js";

const store = await openStore(":memory:");
const { middleware, tools } = keepfold({ budget: 8000, store, hooks });

const inputSchema = z.object({ page: z.number() });
const agent = new Agent({
  id: "reader",
  name: "Reader",
  instructions: "You read logbooks.",
  model: wrapLanguageModel({ model: anthropic("claude-sonnet-4-5"), middleware }),
  tools: {
    readPage: createTool({ id: "readPage", description: "Reads a page.", inputSchema, execute: readPage }),
    ...tools,
  },
});
console.log((await agent.generate(task, { maxSteps: 40 })).text);
await store.close();
