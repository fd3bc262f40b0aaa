import {
  type AgentInputItem,
  getDefaultModel,
  type Model,
  type ModelProvider,
  type ModelRequest,
  type ModelResponse,
  type Tool,
  tool,
} from "@openai/agents";
import { RECALL_TOOL } from "../plan/shorten.js";
import { recallTool } from "../recall/tool.js";
import { type AdapterOptions, createAdapter } from "./adapter.js";
import { itemDialect, withoutStaleThinking, withoutTickets } from "./openai-agents-items.js";
import { overlay } from "./overlay.js";
import type { Tickets } from "./tickets.js";
import { translate } from "./translate.js";

export type { AdapterOptions };

export interface AgentsAdapter {
  /** Compacts for every agent that names its model, or leaves it to the default. */
  readonly provider: <Provider extends ModelProvider>(provider: Provider) => Provider;
  /** For an agent whose model is an object. `name` tells its window and how to count. */
  readonly model: (model: Model, name?: string) => Model;
  /** The recall tool, to spread into an agent's tools. Empty without a `store`. */
  readonly tools: Tool[];
}

/**
 * Compaction for the OpenAI Agents SDK. Make it once: it serves any number of runs. It wraps the model, since a
 * session stores what a `callModelInputFilter` returns, and a filter sees neither the tools nor the usage.
 *
 * @example
 * setDefaultModelProvider(keepfold({ budget: 100_000 }).provider(new OpenAIProvider()));
 */
export function keepfold(options: AdapterOptions = {}): AgentsAdapter {
  const { prepare, tickets } = createAdapter(options);

  async function begin(given: ModelRequest, model: string | undefined) {
    const { input, tools, handoffs, outputType, signal } = given;
    const items: AgentInputItem[] = typeof input === "string" ? [{ role: "user", content: input }] : input;
    const { wires, restore } = translate(items.map(withoutTickets), itemDialect(items));
    const body = {
      model,
      instructions: given.systemInstructions,
      tools: [...tools, ...handoffs],
      text: outputType === "text" ? undefined : { format: outputType },
      max_output_tokens: given.modelSettings.maxTokens,
      previous_response_id: given.previousResponseId,
      conversation: given.conversationId,
      input: wires,
    };
    const { request, fold, observe } = await prepare(body, { format: "openai-responses", signal });

    function finish<Response extends Pick<ModelResponse, "output"> & { usage: { inputTokens: number } }>(
      response: Response,
    ): Response {
      observe(response.usage.inputTokens);
      const output = response.output.map((item) =>
        tickets && item.type === "function_call" && item.name === RECALL_TOOL
          ? { ...item, arguments: tickets.stamp(item.arguments, fold) }
          : item,
      );
      return { ...response, output };
    }
    return { request: { ...given, input: withoutStaleThinking(restore(request.input), items, fold) }, finish };
  }

  // The SDK chooses a sandbox agent's tools and settings by the name of its model's class.
  const wrap = (model: Model, name?: string) =>
    overlay(model, {
      async getResponse(given) {
        const { request, finish } = await begin(given, name);
        return finish(await model.getResponse(request));
      },
      async *getStreamedResponse(given) {
        const { request, finish } = await begin(given, name);
        for await (const event of model.getStreamedResponse(request)) {
          yield event.type === "response_done" ? { ...event, response: finish(event.response) } : event;
        }
      },
    });

  return {
    provider: <Provider extends ModelProvider>(provider: Provider) =>
      overlay<ModelProvider>(provider, {
        getModel: async (name) => wrap(await provider.getModel(name), name || getDefaultModel()),
      }) as Provider,
    model: wrap,
    tools: tickets ? [toolFor(tickets)] : [],
  };
}

function toolFor(tickets: Tickets): Tool {
  const { name, description, parameters } = recallTool("openai-responses");
  return tool({
    name,
    description,
    strict: false,
    parameters: { ...parameters, required: [], additionalProperties: true },
    execute: (input) => tickets.recall(input),
  });
}
