import type { IncomingHttpHeaders } from "node:http";
import type { Body, Node } from "../rules/wire.js";

export type Api = "anthropic" | "openai-chat" | "openai-responses" | "gemini";

export type Received = {
  api: Api;
  /** With its query. */
  path: string;
  headers: IncomingHttpHeaders;
  /** The key or token that was sent. Any is accepted; each has its own cache and its own encrypted reasoning. */
  credential: string;
  model: string;
  stream: boolean;
  body: Body;
  /** The body's `messages`, `input` or `contents`. */
  history: Node[];
};

export type Recorded = Received & {
  /** The size of the prompt, by the provider's own count. */
  tokens: number;
  /** One hash for each block of the prompt, covering all before it. Cache markers and key order play no part. */
  prefixes: string[];
  status: number;
  /** The rules that were broken, each starting with its id, or `OVERFLOW`. */
  refusal?: string;
  /** Only a request that was answered has one. */
  charge?: Charge;
};

/** Prompt tokens read from the cache, written to it, or neither, and their cost in uncached input tokens. */
export type Charge = { read: number; written: number; plain: number; cost: number };

export type Call = {
  name: string;
  /** On Responses, a string makes a `custom_tool_call`. */
  input: object | string;
  /** Default: a unique id, and none on Gemini. */
  id?: string;
  /** Responses only. */
  namespace?: string;
};

export type Reply = {
  text?: string;
  /** Several make several thinking blocks on Anthropic, and are joined elsewhere. */
  reasoning?: string | string[];
  calls?: Call[];
  /** Replaces the stop or finish reason, in the API's own words. */
  stop?: string;
  /** Replaces the size of the prompt in the usage, as on a server that cuts it silently. */
  reportedTokens?: number;
};

/** An answer as it goes on the wire: a body, which is sent as JSON unless it is a string, or a stream of events. */
export type Raw = { status: number; headers?: Record<string, string>; body?: object | string; events?: Event[] };
export type Event = string | { type?: string; [field: string]: unknown };

/** One block of the prompt. `section` is `tools`, `system` or the role that holds it. */
export type Block = { section: string; node: Node };

export type Completion = Omit<Reply, "reasoning" | "calls"> & {
  reasoning: string[];
  calls: Call[];
  usage: Omit<Charge, "cost"> & { prompt: number; output: number; reasoning: number };
  newId(prefix: string): string;
};

/** What differs between the four APIs. */
export type Dialect = {
  list: "messages" | "input" | "contents";
  blocks(request: Received): Block[];
  /** Each broken rule, as its id, a space and the provider's message. */
  faults(request: Received): Iterable<string>;
  error(message: string): Raw;
  overflow(tokens: number, window: number): Raw;
  answer(request: Received, completion: Completion): Raw;
};
