import { asArray, asObject, asString, type JsonObject, type Path } from "../transcript/json.js";
import { measureMedia } from "../transcript/media.js";
import type { Message, Part } from "../transcript/message.js";
import {
  argumentsSlot,
  hasBlock,
  joinContents,
  json,
  message,
  opaque,
  readContent,
  text,
  textsIn,
  unlessBlank,
} from "./blocks.js";
import type { Format } from "./format.js";
import { usageInside } from "./usage.js";

const inputText = (text: string): JsonObject => ({ type: "input_text", text });

// A screenshot is the only answer that a computer call accepts: this one is a single transparent pixel.
const BLANK_SCREENSHOT = {
  type: "computer_screenshot",
  image_url:
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAAC0lEQVR4nGNgAAIAAAUAAXpeqz8AAAAASUVORK5CYII=",
};

/** Each call that the client answers, with the fields of an answer that holds only the given text. */
const CLIENT_CALLS = new Map<unknown, (text: string, id: string) => JsonObject>([
  ["function_call", (output) => ({ output })],
  ["custom_tool_call", (output) => ({ output })],
  ["computer_call", () => ({ output: { ...BLANK_SCREENSHOT } })],
  ["local_shell_call", (output, id) => ({ id, output })],
  ["shell_call", (stderr) => ({ output: [{ stdout: "", stderr, outcome: { type: "exit", exit_code: 1 } }] })],
  ["apply_patch_call", (output) => ({ status: "failed", output })],
  ["tool_search_call", () => ({ type: "tool_search_output", execution: "client", tools: [] })],
]);

const HOSTED_CALL = /^(?:web_search|file_search|code_interpreter|image_generation|mcp)_call$/;

export const openaiResponses: Format = {
  name: "openai-responses",
  listKey: "input",
  rules: { responseSpansMessages: true, reasoningNeedsSequel: true, userFollowsAnything: true },
  owns: (raw) =>
    (typeof raw.type === "string" && !("role" in raw)) ||
    raw.type === "additional_tools" ||
    hasBlock(raw, ({ type }) => /^(?:input_(?:text|image|file)|output_text)$/.test(asString(type))),
  read: readItem,
  preamble: (body) => ({ system: textsIn(body.instructions), schemas: [body.tools, asObject(body.text).format] }),
  maxOutput: (body) => body.max_output_tokens,
  isDelta: (body) => Boolean(body.previous_response_id ?? body.conversation),
  userMessage: (content) => ({ role: "user", content }),
  join: (first, second) => joinContents(first, second, inputText),
  missingResult: ({ id }, { type }, text) => ({
    type: `${type}_output`,
    call_id: id,
    ...CLIENT_CALLS.get(type)?.(text, id),
  }),
  resultMessages: (items) => items,
  usage(response) {
    const whole = response.usage ? response : asObject(response.response);
    const usage = asObject(whole.usage);
    const isSum = asArray(whole.output).some((item) => HOSTED_CALL.test(asString(asObject(item).type)));
    const { cached_tokens, cache_write_tokens } = asObject(usage.input_tokens_details);
    return { ...usageInside(usage.input_tokens, cached_tokens, cache_write_tokens, usage.output_tokens), isSum };
  },
};

function readItem(item: JsonObject): Message {
  const type = asString(item.type);
  const id = asString(item.call_id ?? item.id);
  const block: Path = [];
  switch (type) {
    case "additional_tools":
    case "mcp_list_tools":
      return { role: "system", parts: [opaque(item, block, "declaration")] };
    case "configuration_update":
    case "compaction_trigger":
      return { role: "system", parts: [opaque(item, block)] };
    case "compaction":
      return { role: "system", parts: [opaque(item, block, "compaction")] };
    case "reasoning": {
      const text = textsIn([item.summary, item.content]).join("\n");
      const sealed = asString(item.encrypted_content).length;
      return { role: "assistant", parts: [{ kind: "reasoning", text, sealed, bound: false, block }] };
    }
    case "mcp_approval_request":
      return { role: "assistant", parts: [{ kind: "approval", id, callId: id, block }, opaque(item, block)] };
    case "mcp_approval_response":
      return { role: "tool", parts: [{ kind: "approval", id: asString(item.approval_request_id), block }] };
    case "image_generation_call":
      return { role: "assistant", parts: [{ ...measureMedia(item.result, "image"), block }] };
    case "tool_search_output": {
      const tools = opaque(item.tools, block, "declaration");
      if (!item.call_id || item.execution === "server") return { role: "assistant", parts: [tools] };
      return { role: "tool", parts: [{ kind: "result", id, content: [tools], block }] };
    }
    case "program":
      return {
        role: "assistant",
        parts: [{ kind: "call", id, name: type, text: json(item.code), server: true, block }],
      };
    case "program_output": {
      const content = [opaque(item.result, block)];
      return { role: "assistant", parts: [{ kind: "result", id, content, server: true, block }] };
    }
  }
  if (CLIENT_CALLS.has(type) && item.call_id && item.execution !== "server") {
    return { role: "assistant", parts: [readCall(item, id)] };
  }
  if (CLIENT_CALLS.has(type.replace(/_output$/, "")) && type.endsWith("_output")) {
    const failed = item.status === "failed";
    return { role: "tool", parts: [{ kind: "result", id, content: readOutput(item), failed, block }] };
  }
  if ("role" in item || type === "message" || (!type && !item.id)) {
    const parts = readContent(item.content, ["content"], readBlock);
    // An item with a server id stays even if blank, since the reasoning before it needs it.
    return message(item.role, item.id && item.role === "assistant" ? parts : unlessBlank(parts));
  }
  // Hosted calls and references are single items of the model's response.
  const approvalId = asString(item.approval_request_id);
  const approval: Part[] = approvalId ? [{ kind: "approval", id: approvalId, block }] : [];
  return { role: "assistant", parts: [opaque(item, block), ...approval] };
}

function readCall(item: JsonObject, id: string): Part {
  const key = ["arguments", "input", "action", "actions", "operation"].find((name) => name in item) ?? "arguments";
  const name = asString(item.name) || asString(item.type).replace(/_call$/, "");
  const slot = argumentsSlot(item[key], [key]);
  return { kind: "call", id, name, text: json(item[key]), tied: Boolean(item.id), slot, block: [] };
}

function readOutput({ type, output }: JsonObject): Part[] {
  if (type === "computer_call_output") {
    const slot = { path: ["output"], encode: () => ({ ...BLANK_SCREENSHOT }) };
    return [{ ...measureMedia(asObject(output).image_url, "image"), slot, block: ["output"] }];
  }
  if (type === "shell_call_output") {
    return readContent(output, ["output"], (run, path) =>
      ["stdout", "stderr"].map((stream) => text(run[stream], path, [...path, stream])),
    );
  }
  return readContent(
    typeof output === "object" && !Array.isArray(output) ? json(output) : output,
    ["output"],
    readBlock,
  );
}

function readBlock(block: JsonObject, path: Path): Part {
  if (typeof block.text === "string") return text(block.text, path, [...path, "text"]);
  if (block.type !== "input_image" && block.type !== "input_file") return opaque(block, path);
  const media = measureMedia(block.image_url ?? block.file_data, block.type === "input_image" ? "image" : "pdf");
  return { ...media, detail: asString(block.detail), block: path, slot: { path, encode: inputText } };
}
