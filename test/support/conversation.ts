import { aiSdk, alternating, anthropic, bedrock, chat, gemini, render, responses } from "./renderers.js";
import type { Script } from "./script.js";

export { codingSession } from "./coding-session.js";
export { png, prose } from "./filler.js";
export { type Call, type Entry, endsOpen, orphan, type Script, say, step, system, user } from "./script.js";

export const formats = ["anthropic", "openai-chat", "openai-responses", "gemini", "ai-sdk", "bedrock"] as const;
export type Format = (typeof formats)[number];

type Tool = { name: string; description?: string; parameters?: Record<string, unknown> };
type Settings = { system?: string; tools?: Required<Tool>[]; model?: string };

const bodies = {
  anthropic: (script: Script, { system, tools, model = "claude-sonnet-4-5" }: Settings) => ({
    model,
    max_tokens: 1024,
    ...(system && { system }),
    ...(tools && { tools: tools.map(({ parameters, ...tool }) => ({ ...tool, input_schema: parameters })) }),
    messages: render(anthropic, script),
  }),
  "openai-chat": (script: Script, { system, tools, model = "gpt-4.1" }: Settings) => ({
    model,
    ...(tools && { tools: tools.map((tool) => ({ type: "function", function: tool })) }),
    messages: [...(system ? chat.system(system) : []), ...render(chat, script)],
  }),
  "openai-responses": (script: Script, { system, tools, model = "gpt-5" }: Settings) => ({
    model,
    store: false,
    include: ["reasoning.encrypted_content"],
    ...(system && { instructions: system }),
    ...(tools && { tools: tools.map((tool) => ({ type: "function", ...tool })) }),
    input: render(responses, script),
  }),
  gemini: (script: Script, { system, tools, model }: Settings) => ({
    ...(model && { model }),
    ...(system && { systemInstruction: { parts: [{ text: system }] } }),
    ...(tools && { tools: [{ functionDeclarations: tools }] }),
    contents: render(gemini, script),
  }),
  "ai-sdk": (script: Script, { system }: Settings) => ({ ...(system && { system }), messages: render(aiSdk, script) }),
  bedrock: (script: Script, { system, tools, model = "us.anthropic.claude-sonnet-4-5-20250929-v1:0" }: Settings) => ({
    modelId: model,
    ...(system && { system: [{ text: system }] }),
    // Converse refuses tool blocks in a request that declares no tool.
    toolConfig: {
      tools: (tools ?? [declare("Read")]).map(({ parameters, ...tool }) => ({
        toolSpec: { ...tool, inputSchema: { json: parameters } },
      })),
    },
    messages: alternating(render(bedrock, script)),
  }),
};

/**
 * Renders a script as a request body. The call at index `n` of entry `i` has the id `call_i_n`.
 * A tool may be just a name. Gemini has a `model` only when given one; the AI SDK has neither model nor tools.
 */
export function toRequest<F extends Format>(
  format: F,
  script: Script,
  { tools, ...settings }: { system?: string; tools?: readonly (string | Tool)[]; model?: string } = {},
) {
  return bodies[format](script, { ...settings, tools: tools?.map(declare) }) as ReturnType<(typeof bodies)[F]>;
}

function declare(tool: string | Tool): Required<Tool> {
  if (typeof tool === "string") return declare({ name: tool });
  const { name, description = `Runs ${name}.`, parameters = { type: "object", properties: {} } } = tool;
  return { name, description, parameters };
}

const listKey = (request: object) => ["contents", "input"].find((key) => key in request) ?? "messages";

/** The messages, items or contents of a body in any format. A bare array is its own list. */
export function listOf(request: object): Record<string, unknown>[] {
  return Array.isArray(request) ? request : Reflect.get(request, listKey(request));
}

/** A copy of the body with another list. */
export function withList<Request extends object>(request: Request, list: readonly unknown[]): Request {
  return (Array.isArray(request) ? [...list] : { ...request, [listKey(request)]: list }) as Request;
}
