import type { JsonObject } from "../transcript/json.js";

export type LogSource = "claude-code" | "codex" | "pi" | "opencode" | "gemini-cli";
export type LogFormat = "anthropic" | "openai-chat" | "openai-responses" | "gemini" | "ai-sdk";
export type Warn = (warning: string) => void;

/** What the agent would send next. */
export interface LiveHistory {
  messages: JsonObject[];
  /** The request's other fields, such as `model`. Those that are empty or undefined are left out. */
  fields: Record<string, string | undefined>;
}

/** Reads one agent's session log. A log that is a single JSON document arrives as a single record. */
export interface LogReader {
  source: LogSource;
  format: LogFormat;
  /** True for a record that only this agent writes: never for a request body or a plain message. */
  recognizes(record: JsonObject): boolean;
  read(records: JsonObject[], warn: Warn): LiveHistory;
}
