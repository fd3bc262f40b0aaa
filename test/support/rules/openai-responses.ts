import { type Body, blocksOf, isBlank, type Node, type Rules, startsWithUser } from "./wire.js";

/** The call that each kind of output answers. Hosted calls such as web search stand alone (R2). */
const callTypes: Record<string, string> = {
  function_call_output: "function_call",
  custom_tool_call_output: "custom_tool_call",
  computer_call_output: "computer_call",
  shell_call_output: "shell_call",
  local_shell_call_output: "local_shell_call",
  apply_patch_call_output: "apply_patch_call",
  tool_search_output: "tool_search_call",
  program_output: "program",
  mcp_approval_response: "mcp_approval_request",
};
const settings = ["additional_tools", "configuration_update"];

const isCall = ({ type = "" }: Node) => Object.values(callTypes).includes(type);
const isOutput = ({ type = "" }: Node) => type in callTypes;
const isGenerated = (item: Node) => item.role === "assistant" || isCall(item) || item.type?.endsWith("_call");
const ranOnServer = (item: Node) => item.execution === "server";
const ruleFor = (type?: string) => (type === "function_call" ? "R1" : "R2");
const pairId = (item: Node) => item.call_id ?? item.approval_request_id ?? item.id;

export const openaiResponses: Rules = function* (items, { body, allowOpenEnd }) {
  // The server holds the start of such a history, so the input may begin anywhere (R7).
  const isDelta = Boolean(body.previous_response_id ?? body.conversation);
  const history = items.filter(({ type = "" }) => !settings.includes(type));
  if (!isDelta && history.find(({ role }) => role !== "developer" && role !== "system")?.type !== "compaction") {
    yield* startsWithUser(history);
  }
  for (const [at, { type, role, content }] of items.entries()) {
    const isMessage = type === "message" || (role && !type);
    const besideCall = role === "assistant" && isCall(items[at + 1] ?? {});
    if (isMessage && !besideCall && blocksOf(content).every(isBlank)) yield `EMPTY item ${at} has no content`;
    if (type === "compaction_trigger" && at < items.length - 1) yield `R8 compaction_trigger ${at} is not last`;
  }
  yield* pairs(items, isDelta, allowOpenEnd);
  yield* reasoning(items, body);
};

function* pairs(items: Node[], isDelta: boolean, allowOpenEnd: boolean) {
  const open = new Map<string, { type?: string; at: number }>();
  for (const [at, item] of items.entries()) {
    if (ranOnServer(item)) continue;
    const type = callTypes[item.type ?? ""] ?? item.type;
    const key = `${type} ${pairId(item)}`;
    if (isOutput(item) && !open.delete(key) && !isDelta) yield `${ruleFor(type)} an output answers no open ${key}`;
    if (!isCall(item)) continue;
    if (open.has(key)) yield `${ruleFor(type)} ${key} repeats before its output`;
    open.set(key, { type, at });
  }
  const end = items.findLastIndex((item) => !isOutput(item));
  const beforeFinal = items.findLastIndex((item, at) => at <= end && !isGenerated(item) && item.type !== "reasoning");
  for (const [key, { type, at }] of open) {
    if (!allowOpenEnd || at < beforeFinal) yield `${ruleFor(type)} ${key} has no output`;
  }
}

/** Models that do not reason also give ids, so an id needs a reasoning item only in a request that shows reasoning. */
function* reasoning(items: Node[], body: Body) {
  const isReasoning = ({ type }: Node) => type === "reasoning";
  const reasons = body.reasoning || String(body.include).includes("reasoning") || items.some(isReasoning);
  let reasoned = false;
  for (const [at, item] of items.entries()) {
    if (isReasoning(item)) {
      const next = items[at + 1] ?? {};
      if (!isGenerated(next) && !isReasoning(next)) yield `R3 reasoning ${item.id} lacks the item generated after it`;
      reasoned = true;
    } else if (!isGenerated(item)) reasoned &&= ranOnServer(item);
    else if (reasons && item.id && !reasoned) yield `R3 item ${item.id} lacks its reasoning`;
  }
}
