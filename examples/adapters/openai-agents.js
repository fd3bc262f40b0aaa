// OPENAI_API_KEY=… node examples/adapters/openai-agents.js
import { Agent, OpenAIProvider, run, setDefaultModelProvider, tool } from "@openai/agents";
import { keepfold } from "keepfold/openai-agents";
import { openStore } from "keepfold/recall";
import { z } from "zod";
import { hooks, readPage, task } from "./logbook.js";

const store = await openStore(":memory:");
const { provider, tools } = keepfold({ budget: 8000, store, hooks });
setDefaultModelProvider(provider(new OpenAIProvider()));

const parameters = z.object({ page: z.number() });
const agent = new Agent({
  name: "Reader",
  model: "gpt-5",
  tools: [tool({ name: "readPage", description: "Reads a page.", parameters, execute: readPage }), ...tools],
});
console.log((await run(agent, task, { maxTurns: 40 })).finalOutput);
await store.close();
