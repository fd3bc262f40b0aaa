import { MemorySaver } from "@langchain/langgraph";
import { createAgent, tool } from "langchain";
import { keepfold } from "../../src/adapters/langchain.js";
import { lookup, SYSTEM } from "./scenario.js";
import type { Start } from "./suite.js";

export const start: Start<Parameters<typeof createAgent>[0]["model"]> = (model, options, stream) => {
  const { run, ...declaration } = lookup;
  const tools = [tool(run, declaration)];
  const checkpointer = new MemorySaver();
  const agent = createAgent({ model, tools, systemPrompt: SYSTEM, checkpointer, middleware: [keepfold(options)] });
  let threads = 0;
  return (name) => {
    const config = { configurable: { thread_id: name ?? `thread-${threads++}` }, recursionLimit: 100 };
    const stored = async () => (await agent.graph.getState(config)).values.messages;
    return {
      stored,
      async say(content) {
        const input = { messages: [{ role: "user", content }] };
        if (stream) for await (const _ of await agent.stream(input, { ...config, streamMode: "messages" }));
        else await agent.invoke(input, config);
        return (await stored()).at(-1).text;
      },
    };
  };
};
