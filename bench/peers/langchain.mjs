import { AIMessage, HumanMessage, SystemMessage, ToolMessage, trimMessages } from "@langchain/core/messages";
import { summarizationMiddleware } from "langchain";
import { tokenise } from "../support/tokens.mjs";
import { assistant, callsOf, result } from "./chat.mjs";

let made = 0;
const CLASSES = { system: SystemMessage, user: HumanMessage, assistant: AIMessage, tool: ToolMessage };

function convert(message) {
  const { role, content, tool_call_id } = message;
  const own = { assistant: { tool_calls: callsOf(message) }, tool: { tool_call_id } }[role];
  return new CLASSES[role]({ id: `m${++made}`, content: content ?? "", ...own });
}

const read = (messages) =>
  messages.map(({ type, content, tool_calls, tool_call_id }) => {
    if (type === "ai") return assistant(content, tool_calls);
    return type === "tool" ? result(tool_call_id, content) : { role: type === "human" ? "user" : type, content };
  });

/** Exact, and cached by id, because `trimMessages` copies every message. */
function cachedCounter() {
  const known = new Map();
  return (messages) => {
    let total = 0;
    for (const message of messages)
      total += known.get(message.id) ?? known.set(message.id, tokenise(read([message]))).get(message.id);
    return total;
  };
}

const trim = {
  name: "LangChain `trimMessages`",
  start({ limit }) {
    // To start on "human" alone would leave nothing of a long run of tool calls.
    const options = { maxTokens: limit, tokenCounter: cachedCounter(), includeSystem: true, startOn: ["human", "ai"] };
    const messages = [];
    function step(added) {
      messages.push(...added);
      return trimMessages(messages, options);
    }
    // Where not even the newest message fits, it returns `[undefined]`.
    return { convert, step, read: (context) => read(context.filter(Boolean)) };
  },
};

const summarization = {
  name: "LangChain `summarizationMiddleware` (stub)",
  start({ limit, keep, summarise }) {
    const { beforeModel } = summarizationMiddleware({
      model: { invoke: (prompt) => ({ content: summarise(prompt) }) },
      trigger: { tokens: limit },
      keep: { tokens: keep },
      tokenCounter: cachedCounter(),
      // By default the summariser sees only the last 4,000 tokens.
      trimTokensToSummarize: Number.MAX_SAFE_INTEGER,
    });
    // An agent holds its system prompt outside the state.
    let [system, messages] = [undefined, []];
    async function step(added) {
      system ??= added.shift();
      messages.push(...added);
      const update = await beforeModel({ messages }, { context: {} });
      if (update) {
        // The first entry removes all that was there. The summary has an older message's id, and needs a count of its own.
        messages = update.messages.slice(1);
        messages[0].id = `m${++made}`;
      }
      return messages;
    }
    return { convert, step, read: (context) => read([system, ...context]) };
  },
};

export default [trim, summarization];
