import type { Message } from "../transcript/message.js";
import type { RoleOf } from "../transcript/tool-roles.js";

/** Your own call to a model. Return `finishReason` where you have it, so that a cut-off text is never used. */
export type SummarizeFunction = (call: {
  system: string;
  prompt: string;
  maxTokens: number;
  signal: AbortSignal;
}) => Promise<string | { text: string; finishReason?: string | undefined }> | string;

/** A language model of AI SDK 5 or later. It is described by its shape, so `ai` need not be installed. */
export interface AiSdkModel {
  readonly specificationVersion: string;
  readonly provider: string;
  readonly modelId: string;
  doStream(options: never): PromiseLike<unknown>;
  doGenerate(options: never): PromiseLike<unknown>;
}

/** A string is `provider:model`, with `openai`, `anthropic`, `google`, `gemini`, `ollama` or `openai-compatible`. */
export type SummaryModel = string | SummarizeFunction | AiSdkModel;

export interface SummarizerOptions {
  model: SummaryModel;
  /** For a `provider:model` string. Default: the provider's own. */
  baseURL?: string | undefined;
  /** For a `provider:model` string. Default: the provider's usual environment variable. */
  apiKey?: string | undefined;
  /** What the summary should dwell on. */
  focus?: string | undefined;
  /** The summary model's own context window. Default: looked up, else 32,000; 4,096 for Ollama. */
  window?: number | undefined;
  /** For one whole summary, chunks and retries included. Default: 120,000. */
  timeoutMs?: number | undefined;
  /** The most tokens that a summary may hold. Default: the room that the note has for it. */
  maxTokens?: number | undefined;
}

/** Asks for a summary of `messages[from..to)` that also carries `previous` forward. */
export interface SummaryTask {
  readonly messages: readonly Message[];
  readonly from: number;
  readonly to: number;
  /** Indexes of messages that the model must see in full. */
  readonly stressed?: ReadonlySet<number> | undefined;
  readonly previous: string | undefined;
  /** The cap on the summary, by `count`. */
  readonly maxTokens: number;
  count(text: string): number;
  /** Tells which tools return the user's own answer. Default: the known ones. */
  readonly roleOf?: RoleOf | undefined;
  readonly signal?: AbortSignal | undefined;
}

export interface SummaryFailure {
  ok: false;
  reason: "error" | "timeout" | "aborted" | "empty" | "incomplete" | "too-long" | "refusal" | "loop" | "no-gain";
  detail: string;
}

/** Tokens are the provider's figures where it gives them, else counted. A call without a reply adds none. */
export interface Spend {
  calls: number;
  inputTokens: number;
  outputTokens: number;
}

export type SummaryResult = ({ ok: true; text: string; unknownNames: string[] } | SummaryFailure) & Spend;

export interface Summarizer {
  /** Never rejects. */
  summarize(task: SummaryTask): Promise<SummaryResult>;
}
