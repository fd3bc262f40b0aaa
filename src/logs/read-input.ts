import { KeepfoldError } from "../error.js";
import { isObject, type JsonObject } from "../transcript/json.js";
import { claudeCode } from "./agents/claude-code.js";
import { codex } from "./agents/codex.js";
import { geminiCli } from "./agents/gemini-cli.js";
import { opencode } from "./agents/opencode.js";
import { pi } from "./agents/pi.js";
import type { LogFormat, LogReader, LogSource } from "./log-reader.js";
import { locate, parseValues } from "./parse-values.js";

const READERS: readonly LogReader[] = [claudeCode, codex, pi, opencode, geminiCli];

const HISTORY_KEY: Record<LogFormat, string> = {
  anthropic: "messages",
  "openai-chat": "messages",
  "openai-responses": "input",
  gemini: "contents",
  "ai-sdk": "messages",
};

export interface Input {
  request: unknown;
  source: "request" | LogSource;
  /** Set for a session log; the format of a request is left to detection. */
  format?: LogFormat;
  warnings: string[];
}

/**
 * Turns a file's text into a request. A known agent's session log gives the history that the agent would
 * send next; JSON Lines of plain messages give a bare array; any other JSON document is returned as parsed.
 *
 * @throws KeepfoldError `INVALID_INPUT` for empty or malformed text, and for a log without messages.
 */
export function readInput(text: string): Input {
  const { values, cutOffset } = parseValues(text);
  const isDocument = values.length === 1 && cutOffset === undefined;
  const first = values[0]?.value;
  const items = isDocument && Array.isArray(first) ? first : values.map(({ value }) => value);
  const records = items.filter(isObject);
  const reader = READERS.find(({ recognizes }) => records.some(recognizes));

  // A lone message is JSON Lines with one line.
  if (isDocument && !reader) return { request: hasRole(first) ? [first] : first, source: "request", warnings: [] };

  const stray = isDocument ? undefined : values.find(({ value }) => !(reader ? isObject(value) : isMessage(value)));
  if (stray) {
    const cause = "is neither a message nor a record of a known session log";
    throw new KeepfoldError("INVALID_INPUT", `The value at ${locate(text, stray.offset)} ${cause}.`);
  }

  const warnings =
    cutOffset === undefined ? [] : [`Skipped the last record, at ${locate(text, cutOffset)}: it is cut off.`];
  return reader ? readLog(reader, records, warnings) : { request: records, source: "request", warnings };
}

function readLog({ source, format, read }: LogReader, records: JsonObject[], warnings: string[]): Input {
  const distinct = new Set(warnings);
  const { messages, fields } = read(records, (warning) => distinct.add(warning));
  if (messages.length === 0) throw new KeepfoldError("INVALID_INPUT", `The ${source} session log has no messages.`);

  const logged = Object.fromEntries(Object.entries(fields).filter(([, value]) => value));
  return { request: { ...logged, [HISTORY_KEY[format]]: messages }, source, format, warnings: [...distinct] };
}

const hasRole = (value: unknown): boolean => isObject(value) && typeof value.role === "string";

// Responses items may have a type but no role, and Gemini contents only parts.
const isMessage = (value: unknown): boolean =>
  hasRole(value) || (isObject(value) && (typeof value.type === "string" || Array.isArray(value.parts)));
