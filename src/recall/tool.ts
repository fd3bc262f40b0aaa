import { z } from "zod";
import { KeepfoldError } from "../error.js";
import type { FormatName } from "../formats/format.js";
import { RECALL_TOOL as name } from "../plan/shorten.js";

const description =
  "Searches and reads the earlier parts of this conversation that were removed or shortened to save space. " +
  "Use it when you need an exact detail that is no longer in view.";

const inputSchema = z.object({
  query: z.string().optional().describe("Words, names or paths to find. A match holds all of them."),
  ref: z.string().optional().describe("A message to read, by a reference such as #12abcd."),
  offset: z.number().optional().describe("Where in that message to start, as a result of this tool gave it."),
});

export type RecallInput = z.infer<typeof inputSchema>;
type Execute = (input: RecallInput) => Promise<string>;

type Properties = Record<keyof RecallInput, { type: "string" | "number"; description: string }>;

const schema = () => ({ type: "object" as const, properties: z.toJSONSchema(inputSchema).properties as Properties });

const TOOLS = {
  anthropic: () => ({ name, description, input_schema: schema() }),
  "openai-chat": () => ({ type: "function" as const, function: { name, description, parameters: schema() } }),
  "openai-responses": () => ({ type: "function" as const, name, description, parameters: schema(), strict: false }),
  gemini: () => ({ functionDeclarations: [{ name, description, parametersJsonSchema: schema() }] }),
  bedrock: () => ({ toolSpec: { name, description, inputSchema: { json: schema() } } }),
  "ai-sdk": (execute?: Execute) => ({ [name]: { description, inputSchema, ...(execute && { execute }) } }),
} satisfies Record<FormatName, unknown>;

/**
 * An entry for a request's `tools`. Offer it from the first request on: adding a tool later rewrites the prompt cache.
 * For the AI SDK it is a tool set to spread into yours, and `execute` runs it.
 *
 * @example
 * const tools = { ...recallTool("ai-sdk", (input) => store.recall(fold, input)) };
 */
export function recallTool<Name extends FormatName>(
  format: Name,
  execute?: Name extends "ai-sdk" ? Execute : never,
): ReturnType<(typeof TOOLS)[Name]> {
  if (Object.hasOwn(TOOLS, format)) return TOOLS[format](execute) as ReturnType<(typeof TOOLS)[Name]>;
  throw new KeepfoldError("INVALID_OPTION", `recallTool() needs one of ${Object.keys(TOOLS).join(", ")}`);
}
