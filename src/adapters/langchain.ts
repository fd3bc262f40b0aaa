import { AIMessage, type BaseMessage } from "@langchain/core/messages";
import { convertToOpenAITool } from "@langchain/core/utils/function_calling";
import { toJsonSchema } from "@langchain/core/utils/json_schema";
import { createMiddleware, type ModelRequest, type ToolRuntime, tool } from "langchain";
import { RECALL_TOOL } from "../plan/shorten.js";
import { recallTool } from "../recall/tool.js";
import { fingerprint } from "../transcript/fingerprint.js";
import { asObject, type JsonObject } from "../transcript/json.js";
import { type AdapterOptions, createAdapter } from "./adapter.js";
import { messageDialect } from "./langchain-messages.js";
import type { Tickets } from "./tickets.js";
import { translate } from "./translate.js";

export type { AdapterOptions };

/**
 * Compaction for LangChain's `createAgent`, as middleware. It serves any number of threads, and with a `store` it
 * brings the recall tool along.
 *
 * @example
 * const agent = createAgent({ model, tools, middleware: [keepfold({ budget: 100_000 })] });
 */
export function keepfold(options: AdapterOptions = {}) {
  const { prepare, tickets } = createAdapter(options);
  return createMiddleware({
    name: "keepfold",
    tools: tickets ? [toolFor(tickets)] : [],
    async wrapModelCall(given, handler) {
      const { wires, restore } = translate(given.messages, messageDialect);
      const conversation = threadOf(given.runtime);
      const { request, fold, observe } = await prepare(
        { ...preambleOf(given), messages: wires },
        { format: "ai-sdk", conversation, signal: given.runtime.signal },
      );
      const response = await handler({ ...given, messages: restore(request.messages) });
      // With structured output, the model's message comes first among several.
      const [reply] = [asObject(response).messages ?? response].flat();
      if (!AIMessage.isInstance(reply)) return response;
      observe(reply.usage_metadata?.input_tokens);
      if (reply.tool_calls?.some(({ name }) => name === RECALL_TOOL)) {
        tickets?.issue(fold, ticketOf(conversation, given.state.messages));
      }
      return response;
    },
  });
}

function preambleOf({ model, modelSettings, systemMessage, tools, responseFormat }: ModelRequest) {
  const settings = { ...settingsOf(asObject(model)), ...modelSettings };
  const formats = [responseFormat ?? []].flat().map((format) => asObject(format).schema ?? format);
  return {
    model: settings.model ?? settings.modelName,
    maxOutputTokens: settings.maxTokens ?? settings.maxOutputTokens,
    system: systemMessage.text,
    tools: [...tools.map((each) => convertToOpenAITool(each)), ...formats.map((each) => toJsonSchema(asObject(each)))],
  };
}

/** A model may be bound to options, or be the stand-in that `initChatModel` makes of a name. */
const settingsOf = (model: JsonObject): JsonObject =>
  model.bound ? settingsOf(asObject(model.bound)) : asObject(model._defaultConfig ?? model);

function threadOf({ configurable }: { configurable?: { thread_id?: unknown } | undefined }): string | undefined {
  return configurable?.thread_id === undefined ? undefined : String(configurable.thread_id);
}

/** A tool sees the agent's state, so the history itself can be the ticket. */
const ticketOf = (thread: string | undefined, messages: readonly BaseMessage[]): string =>
  fingerprint([thread, messages.map(messageDialect.toWire)], "").hash;

function toolFor(tickets: Tickets) {
  const { description, inputSchema: schema } = recallTool("ai-sdk")[RECALL_TOOL];
  const recall = (input: unknown, runtime: ToolRuntime<{ messages: BaseMessage[] }>) => {
    const { messages } = runtime.state;
    const asked = messages.findLastIndex((message) => AIMessage.isInstance(message));
    return tickets.recall(input, ticketOf(threadOf(runtime), messages.slice(0, asked)));
  };
  return tool(recall, { name: RECALL_TOOL, description, schema });
}
