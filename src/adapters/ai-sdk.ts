import { type LanguageModel, type LanguageModelMiddleware, wrapLanguageModel } from "ai";
import { RECALL_TOOL } from "../plan/shorten.js";
import { type RecallInput, recallTool } from "../recall/tool.js";
import { type AdapterOptions, createAdapter, type Turn } from "./adapter.js";
import { toMessages, toPrompt } from "./ai-sdk-prompt.js";
import type { Tickets } from "./tickets.js";

export type { AdapterOptions };

export interface AiSdkAdapter<Tools> {
  /** For `wrapLanguageModel`. */
  readonly middleware: LanguageModelMiddleware;
  /** For `generateText`, `streamText` or an agent, in place of the middleware. It overrides only the step's model. */
  readonly prepareStep: (step: { model: LanguageModel }) => { model: LanguageModel };
  /** The recall tool, to spread into your tools. Empty without a `store`. */
  readonly tools: Tools;
}

type RecallTools = { [RECALL_TOOL]: ReturnType<typeof toolFor> };
type Call = Parameters<NonNullable<LanguageModelMiddleware["wrapGenerate"]>>[0];

/**
 * Compaction for the AI SDK, versions 6 and 7. Make it once: it serves any number of conversations.
 * `providerOptions.keepfold` takes a call's own `conversation`, `pins` and `budget`.
 *
 * @example
 * const { prepareStep } = keepfold({ budget: 100_000 });
 * await generateText({ model, tools, messages, prepareStep, stopWhen: stepCountIs(200) });
 */
export function keepfold(options: AdapterOptions & { store: object }): AiSdkAdapter<RecallTools>;
export function keepfold(options?: AdapterOptions): AiSdkAdapter<Record<never, never>>;
export function keepfold(options: AdapterOptions = {}): AiSdkAdapter<Partial<RecallTools>> {
  const { prepare, tickets } = createAdapter(options);

  async function begin({ model, params }: Call) {
    const { keepfold: own, ...others } = params.providerOptions ?? {};
    const { maxOutputTokens, responseFormat, abortSignal: signal } = params;
    const tools = [...(params.tools ?? []), ...(responseFormat?.type === "json" ? [responseFormat] : [])];
    const body = { model: model.modelId, maxOutputTokens, tools, messages: toMessages(params.prompt) };
    const isHeldByProvider = Object.values(others).some((each) => each?.previousResponseId ?? each?.conversation);
    const turn: Turn<typeof body> = isHeldByProvider
      ? { request: body, fold: undefined, observe() {} }
      : await prepare(body, { ...own, format: "ai-sdk", signal });
    const prompt = toPrompt(turn.request.messages) as Call["params"]["prompt"];
    return { turn, params: { ...params, prompt, ...(own && { providerOptions: others }) } };
  }

  function stamp<Part extends { type: string; toolName?: string; input?: string }>(part: Part, { fold }: Turn<object>) {
    const isRecall = part.type === "tool-call" && part.toolName === RECALL_TOOL;
    return tickets && isRecall ? { ...part, input: tickets.stamp(part.input ?? "", fold) } : part;
  }

  const middleware: LanguageModelMiddleware = {
    specificationVersion: "v3",
    async wrapGenerate(call) {
      const { turn, params } = await begin(call);
      const result = await call.model.doGenerate(params);
      turn.observe(result.usage.inputTokens.total);
      return { ...result, content: result.content.map((part) => stamp(part, turn)) };
    },
    async wrapStream(call) {
      const { turn, params } = await begin(call);
      const result = await call.model.doStream(params);
      const stream = result.stream.pipeThrough(
        new TransformStream({
          transform(part, controller) {
            if (part.type === "finish") turn.observe(part.usage.inputTokens.total);
            controller.enqueue(stamp(part, turn));
          },
        }),
      );
      return { ...result, stream };
    },
  };

  return {
    middleware,
    // Overriding `messages` would see neither tools nor usage, and in version 7 would replace the history of later steps.
    prepareStep: ({ model }) => ({ model: wrapLanguageModel({ model: resolved(model), middleware }) }),
    tools: tickets ? { [RECALL_TOOL]: toolFor(tickets) } : {},
  };
}

/** The SDK resolves a model's name before it prepares a step, though its types do not say so. */
const resolved = (model: LanguageModel) => model as Call["model"];

function toolFor(tickets: Tickets) {
  const { description, inputSchema } = recallTool("ai-sdk")[RECALL_TOOL];
  // Loose, so that the ticket gets through without being declared to the model.
  return { description, inputSchema: inputSchema.loose(), execute: (input: RecallInput) => tickets.recall(input) };
}
