import type { JsonObject, Path } from "../transcript/json.js";
import type { CallPart, Message } from "../transcript/message.js";

export type FormatName = "anthropic" | "openai-chat" | "openai-responses" | "gemini" | "bedrock" | "ai-sdk";

/** Where providers differ on the shape of a history. Checking, repair and layout are written once, over these. */
export interface WireRules {
  /** Consecutive assistant messages are one response. */
  readonly responseSpansMessages?: true;
  /** Results come directly after their response: anywhere in the messages that follow it, or all in the first. */
  readonly resultsFollow?: "directly" | "in-one-message";
  /** Where a call's block and its result's hold the id, where no id may occur twice in a request. */
  readonly uniqueIds?: { readonly call: Path; readonly result: Path };
  /** A call that the provider ran must have its result too. */
  readonly serverCallsNeedResults?: true;
  /** A message with calls may not follow another assistant message. */
  readonly callsFollowInput?: true;
  /** No user or assistant message may follow another of its role. Results are the user's. */
  readonly rolesAlternate?: true;
  /** Reasoning must be followed by what was generated after it. */
  readonly reasoningNeedsSequel?: true;
  /** A system message inside the history sits between a user turn and an assistant turn, or comes last. */
  readonly systemPrecedesAssistant?: true;
  /** The provider ignores whatever precedes its own compaction block. */
  readonly compactionHidesPast?: true;
  /** User text may follow tool results or other user text. Some servers behind the other formats refuse that. */
  readonly userFollowsAnything?: true;
}

export interface Preamble {
  readonly system: readonly string[];
  /** Tool declarations and output schemas, which providers render in ways of their own. */
  readonly schemas: readonly unknown[];
}

/** Tokens as the provider reports them. A stream may give some in one event and the rest in another. */
export interface Usage {
  /** The whole prompt, cached tokens included. */
  readonly prompt?: number | undefined;
  readonly cacheRead?: number | undefined;
  readonly cacheWrite?: number | undefined;
  readonly output?: number | undefined;
  /** The provider ran tools of its own, and has added up several readings of the prompt. */
  readonly isSum?: boolean | undefined;
}

/** One wire format. Writing methods return new values and leave their arguments as they are. */
export interface Format {
  readonly name: FormatName;
  /** The body's key for the history. */
  readonly listKey: string;
  readonly rules: WireRules;
  /** True only for a message that no other format could have produced. */
  owns(message: JsonObject): boolean;
  /** The history as a list of messages, where the body may also give it in a shorter form. */
  expand?(history: unknown): unknown;
  read(message: JsonObject): Message;
  preamble(body: JsonObject): Preamble;
  maxOutput(body: JsonObject): unknown;
  /** True where the provider holds the earlier history and the body carries only what is new. */
  isDelta?(body: JsonObject): boolean;
  userMessage(text: string): JsonObject;
  /** Joins two messages of one role. Fields beside the content come from both. */
  join(first: JsonObject, second: JsonObject): JsonObject;
  /** A result block that tells the model that its call was never answered. */
  missingResult(call: CallPart, callBlock: JsonObject, text: string): JsonObject;
  /** The messages that carry these result blocks. */
  resultMessages(blocks: readonly JsonObject[]): readonly JsonObject[];
  /** What a response or stream event reports, if it does so in this format. */
  usage(response: JsonObject): Usage;
}
