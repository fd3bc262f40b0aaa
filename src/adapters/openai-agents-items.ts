import type { AgentInputItem } from "@openai/agents";
import type { Fold } from "../fold/fold.js";
import { RECALL_TOOL } from "../plan/shorten.js";
import { asArray, asObject, asString, type JsonObject, tryParse } from "../transcript/json.js";
import { withoutTicket } from "./tickets.js";
import type { Dialect } from "./translate.js";

const WIRE_TYPES = new Map<unknown, string>([
  ["function_call_result", "function_call_output"],
  ["computer_call_result", "computer_call_output"],
]);
const OWN_TYPES = new Map<unknown, unknown>([...WIRE_TYPES].map(([own, wire]) => [wire, own]));
/** The fields that keepfold may cut. They have the same names on both sides. */
const CONTENTS = ["content", "output", "arguments", "action", "actions", "operation"];

/** The Agents SDK's items as those of the Responses API, which they follow closely. */
export function itemDialect(items: readonly AgentInputItem[]): Dialect<AgentInputItem> {
  return { toWire, fromWire: (wire, original) => (original ? altered(original, wire) : made(wire, items)) };
}

export function withoutTickets(item: AgentInputItem): AgentInputItem {
  if (item.type !== "function_call" || item.name !== RECALL_TOOL) return item;
  return { ...item, arguments: JSON.stringify(withoutTicket(tryParse(item.arguments))) ?? item.arguments };
}

/** Claude's thinking comes by the SDK's AI SDK extension. The Responses format has no reasoning that a fold makes stale. */
export function withoutStaleThinking(sent: AgentInputItem[], items: readonly AgentInputItem[], fold: Fold | undefined) {
  if (!fold) return sent;
  const lead = items.findIndex((item) => asObject(item).role !== "system");
  const stale = new Set(items.slice(lead, lead + fold.staleBefore).filter(isSignedThinking));
  return sent.filter((item) => !stale.has(item));
}

const isSignedThinking = ({ type, providerData = {} }: AgentInputItem): boolean =>
  type === "reasoning" && Object.values(providerData).some((options) => options?.signature ?? options?.redactedData);

function toWire(item: AgentInputItem): JsonObject {
  const { providerData, callId, status: _, ...fields } = asObject(item);
  const hidden = asObject(providerData);
  switch (item.type) {
    case "reasoning": {
      const encrypted_content = hidden.encryptedContent ?? hidden.encrypted_content;
      // The AI SDK extension puts the same text in both.
      return { type: item.type, summary: item.content.length > 0 ? item.content : item.rawContent, encrypted_content };
    }
    case "hosted_tool_call":
      // Its real type and the ids of an approval are among the provider's data.
      return {
        ...fields,
        ...hidden,
        type: hidden.type ?? item.name,
        result: item.output ?? hidden.result,
        output: undefined,
      };
    case "program_output":
      return { type: item.type, call_id: callId, result: item.output };
    case "apply_patch_call_output":
      return { ...fields, call_id: callId, status: item.status };
  }
  const call_id = callId ?? fields.call_id ?? hidden.call_id;
  const wire = {
    ...fields,
    call_id,
    // A session drops the item ids of calls and results, and the next run must still find its fold.
    id: call_id ? undefined : fields.id,
    type: WIRE_TYPES.get(item.type) ?? item.type,
  };
  if (item.type === "computer_call_result") return { ...wire, output: { image_url: item.output.data } };
  if (item.type === "function_call_result") return { ...wire, output: contentToWire(item.output) };
  return "role" in item
    ? { type: "message", id: item.id, role: item.role, content: contentToWire(item.content) }
    : wire;
}

const contentToWire = (content: string | object): unknown =>
  typeof content === "string" ? content : [content].flat().map(asObject).map(blockToWire);

/** A block keeps its number, as a message does. */
function blockToWire(block: JsonObject, at: number): JsonObject {
  const { type, text, image, file, detail } = block;
  if (typeof text === "string") return { text, at };
  const dataOf = (source: unknown) => asObject(source).data ?? source;
  if (type === "image" || type === "input_image") return { type: "input_image", image_url: dataOf(image), detail, at };
  if (type === "file" || type === "input_file") return { type: "input_file", file_data: dataOf(file), at };
  return { ...block, at };
}

function altered(original: AgentInputItem, wire: JsonObject): AgentInputItem {
  const own = asObject(original);
  if (own.type === "computer_call_result") {
    return { ...own, output: { type: "computer_screenshot", data: asObject(wire.output).image_url } } as AgentInputItem;
  }
  const hasBlocks = "role" in own || own.type === "function_call_result";
  const changes = CONTENTS.filter((key) => key in own && wire[key] !== undefined).map((key) => [
    key,
    hasBlocks ? contentFromWire(wire[key], own[key]) : wire[key],
  ]);
  return { ...original, ...(own.type !== "reasoning" && Object.fromEntries(changes)) };
}

function contentFromWire(content: unknown, original: unknown): unknown {
  if (typeof content === "string") return content;
  const own = [original].flat().map(asObject);
  const blocks = asArray(content).map((each) => {
    const { at, text } = asObject(each);
    const block = own[Number(at)];
    return block && text === undefined ? block : { type: "input_text", ...block, text };
  });
  // A tool's lone output has types of its own, which a list may not hold.
  const isLone = typeof original === "object" && !Array.isArray(original);
  const [first] = blocks;
  return isLone && first ? { ...first, ...(first.type === "input_text" && { type: "text" }) } : blocks;
}

/** The note, a quoted orphan, or the result of a call that had none. */
function made({ type, call_id: callId, ...fields }: JsonObject, items: readonly AgentInputItem[]): AgentInputItem {
  if (!callId) return { role: "user", content: asString(fields.content) };
  const { name } = asObject(items.find((item) => asObject(item).callId === callId));
  const output = asObject(fields.output).image_url;
  return {
    ...fields,
    type: OWN_TYPES.get(type) ?? type,
    callId,
    ...(type === "function_call_output" && { name, status: "completed" }),
    ...(type === "computer_call_output" && { output: { type: "computer_screenshot", data: output } }),
    ...(type === "shell_call_output" && { output: asArray(fields.output).map(asFailedRun) }),
  } as AgentInputItem;
}

const asFailedRun = (run: unknown) => ({ ...asObject(run), outcome: { type: "exit", exitCode: 1 } });
