import { asNumber, asObject, asString, isObject, type JsonObject } from "../../transcript/json.js";
import { objectsIn } from "../content.js";
import type { LogReader } from "../log-reader.js";

const RECORD_TYPES = new Set<unknown>(["session_meta", "turn_context", "response_item", "event_msg", "compacted"]);
/** Logged among the items, but never sent. */
const LOCAL_ITEMS = new Set<unknown>(["ghost_snapshot", "other"]);
/** How the user messages begin that Codex writes itself. They start no turn. */
const INJECTED =
  /^\s*(# AGENTS\.md|<(environment_context|user_instructions|user_shell_command|turn_aborted|skill|subagent_notification)>)/;
/** About the 20,000 tokens of prompts that Codex keeps beside a summary. */
const KEPT_PROMPT_CHARS = 80_000;

/** Codex logs Responses items as they are, between events for its screen. */
export const codex: LogReader = {
  source: "codex",
  format: "openai-responses",

  recognizes: (record) => (RECORD_TYPES.has(record.type) && isObject(record.payload)) || record.record_type === "state",

  read(log) {
    const records = log.some(({ payload }) => isObject(payload)) ? log : log.map(wrapEarlyRecord);
    // A fork's own header comes before the one it copied.
    const [header = {}] = payloads(records, "session_meta");
    return {
      messages: liveItems(undoRollbacks(records)).filter(({ type }) => !LOCAL_ITEMS.has(type)),
      fields: {
        model: asString(payloads(records, "turn_context").at(-1)?.model),
        instructions: asString(asObject(header.base_instructions).text ?? header.instructions),
      },
    };
  },
};

/** The earliest logs have no envelope: a header, then bare items and state markers. */
function wrapEarlyRecord(payload: JsonObject): JsonObject {
  if (payload.record_type) return {};
  return { type: payload.type ? "response_item" : "session_meta", payload };
}

const payloads = (records: JsonObject[], type: string): JsonObject[] =>
  records.filter((record) => record.type === type).map(({ payload }) => asObject(payload));

const textOf = (item: JsonObject): string =>
  objectsIn(item.content)
    .map(({ text }) => asString(text))
    .join("");

const isPrompt = (item: JsonObject): boolean => item.role === "user" && !INJECTED.test(textOf(item));

/** A rollback takes back the newest turns, with any compaction that happened in them. */
function undoRollbacks(records: JsonObject[]): JsonObject[] {
  const kept: JsonObject[] = [];
  const turnStarts: number[] = [];
  for (const record of records) {
    const payload = asObject(record.payload);
    if (payload.type === "thread_rolled_back") {
      const firstUndone = Math.max(0, turnStarts.length - (asNumber(payload.num_turns) ?? 0));
      kept.length = turnStarts.splice(firstUndone)[0] ?? kept.length;
    } else {
      if (record.type === "response_item" && isPrompt(payload)) turnStarts.push(kept.length);
      kept.push(record);
    }
  }
  return kept;
}

function liveItems(records: JsonObject[]): JsonObject[] {
  const position = records.findLastIndex(({ type }) => type === "compacted");
  const later = payloads(records.slice(position + 1), "response_item");
  if (position === -1) return later;

  const { replacement_history: replacement, message } = asObject(records[position]?.payload);
  if (Array.isArray(replacement)) return [...objectsIn(replacement), ...later];

  // Older logs hold the summary alone, and Codex puts the newest prompts before it.
  const summary = { type: "message", role: "user", content: [{ type: "input_text", text: asString(message) }] };
  return [...newestPrompts(payloads(records.slice(0, position), "response_item")), summary, ...later];
}

function newestPrompts(items: JsonObject[]): JsonObject[] {
  const prompts = items.filter(isPrompt);
  let chars = 0;
  const newestOmitted = prompts.findLastIndex((prompt) => {
    chars += textOf(prompt).length;
    return chars > KEPT_PROMPT_CHARS;
  });
  return prompts.slice(newestOmitted + 1);
}
