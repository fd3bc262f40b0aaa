import type { Job } from "../fold/job.js";
import type { Envelope } from "../formats/envelope.js";
import { namesRecall, RECALL_TOOL } from "../plan/shorten.js";
import { asObject, asString, type JsonObject } from "../transcript/json.js";
import { means, type Part } from "../transcript/message.js";

/** Of tools that it has not loaded yet, Codex lists only each server and its instructions. */
const DEFERRED_SERVER = new RegExp(`^- mcp__\\w+: .*${RECALL_TOOL}`, "m");

/** Whether the request offers the recall tool, in the spelling of any format or MCP client. `said` is the caller's word. */
export function recallOnOffer(
  { format, body, list }: Envelope,
  said?: boolean,
): Pick<Job, "canRecall" | "needsHandle"> {
  const declared = format.preamble(body).schemas.flat().flatMap(declarationsIn);
  const tools = declared.filter(({ name }) => namesRecall(asString(name)));
  if (tools.some(isTheLibrarys)) return { canRecall: said ?? true };
  const needsHandle =
    tools.length > 0 ||
    list.some((raw) => isFromClient(asObject(raw)) && format.read(asObject(raw)).parts.some(declaresRecall));
  return { canRecall: said ?? needsHandle, needsHandle };
}

function declarationsIn(entry: unknown): JsonObject[] {
  const tool = asObject(entry);
  const inner = tool.functionDeclarations ?? tool.function_declarations ?? tool.function ?? tool.tools;
  return [inner ?? tool].flat().map(asObject);
}

const isTheLibrarys = (tool: JsonObject): boolean =>
  tool.name === RECALL_TOOL && !JSON.stringify(tool).includes('"handle":');

const isFromClient = ({ role, type }: JsonObject): boolean =>
  role === "developer" || type === "additional_tools" || type === "tool_search_output" || type === "mcp_list_tools";

const declaresRecall = (part: Part): boolean =>
  part.kind === "result"
    ? part.content.some(declaresRecall)
    : part.kind === "text"
      ? DEFERRED_SERVER.test(part.text)
      : part.kind === "opaque" && means(part, "declaration") && part.text.includes(RECALL_TOOL);
