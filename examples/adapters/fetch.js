// OPENAI_API_KEY=… node examples/adapters/fetch.js
import { keepfoldFetch } from "keepfold/fetch";
import { openStore, RECALL_TOOL, recallTool } from "keepfold/recall";
import OpenAI from "openai";
import { hooks, readPage, task } from "./logbook.js";

const store = await openStore(":memory:");
const fetch = keepfoldFetch({ budget: 8000, store, hooks });
const client = new OpenAI({ fetch });

const parameters = { type: "object", properties: { page: { type: "number" } } };
/** @type {OpenAI.ChatCompletionTool[]} */
const tools = [{ type: "function", function: { name: "readPage", parameters } }, recallTool("openai-chat")];
/** @type {OpenAI.ChatCompletionMessageParam[]} */
const messages = [{ role: "user", content: task }];

while (messages.at(-1)?.role !== "assistant") {
  const { data, response } = await client.chat.completions.create({ model: "gpt-5", tools, messages }).withResponse();
  const message = data.choices[0]?.message;
  if (!message) throw new Error("The model gave no answer.");
  messages.push(message);
  for (const call of message.tool_calls?.filter((call) => call.type === "function") ?? []) {
    const input = JSON.parse(call.function.arguments);
    const result = call.function.name === RECALL_TOOL ? store.recall(fetch.sourceOf(response), input) : readPage(input);
    messages.push({ role: "tool", tool_call_id: call.id, content: await result });
  }
}
console.log(messages.at(-1)?.content);
await store.close();
