// node examples/adapters/langchain.js
import { fakeModel } from "@langchain/core/testing";
import { keepfold } from "keepfold/langchain";
import { openStore, RECALL_TOOL } from "keepfold/recall";
import { AIMessage, createAgent, tool } from "langchain";
import { z } from "zod";
import { hooks, readPage, task } from "./logbook.js";

// A scripted model, which needs no key. With @langchain/anthropic installed, use "anthropic:claude-sonnet-4-5".
const model = fakeModel();
const calls = [
  ...Array.from({ length: 20 }, (_, at) => ({ id: `read${at}`, name: "readPage", args: { page: at + 1 } })),
  { id: "recall", name: RECALL_TOOL, args: { query: "leaked" } },
];
for (const call of calls) model.respond(new AIMessage({ content: "", tool_calls: [call] }));
model.respond((messages) => new AIMessage(messages.at(-1)?.text ?? ""));

const store = await openStore(":memory:");
const agent = createAgent({
  model,
  tools: [tool(readPage, { name: "readPage", schema: z.object({ page: z.number() }) })],
  middleware: [keepfold({ budget: 8000, store, hooks })],
});
const { messages } = await agent.invoke({ messages: task }, { recursionLimit: 100 });
console.log(messages.at(-1)?.text);
await store.close();
