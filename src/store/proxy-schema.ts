import type { Generated } from "kysely";

/** A fold that was committed. Only `used_at` ever changes. */
export interface FoldRow {
  key: Generated<number>;
  /** The caller's name for the conversation, or null, as JSON. */
  conversation: string;
  /** A hash of how the history begins, by which the candidates for a request are found. */
  opening: string;
  seen_count: number;
  seen_hash: string;
  /** From 0. A history that has to be folded harder gets a higher one, which replaces those before it. */
  revision: number;
  covers_count: number;
  covers_hash: string;
  /** The hash of the last message that it removes or shortens, under which `prefixes` finds the originals. */
  reach_hash: string;
  /** A hash of the credential and of the history without its tool output, where that may stand for the history. */
  skeleton: string | null;
  used_at: number;
  /** With a skeleton: a `Trace` of each message, as JSON. */
  traces: string | null;
  fold: string;
}

/** What providers' answers have taught: readings of usage, and limits. */
export interface LessonRow {
  key: string;
  value: string;
  learned_at: number;
}

/** One request through the proxy, and its answer. */
export interface ExchangeRow {
  key: Generated<number>;
  /** The same for all requests of one conversation. */
  session: string;
  /** The id of the `keepfold run` that it belongs to. */
  run: string | null;
  at: number;
  format: string;
  /** As JSON, and null there if the request names none. */
  model: string;
  /** As in a report. */
  outcome: string;
  /** Of the provider's answer, or 0 if there was none. */
  status: number;
  budget: number;
  /** How many the client sent. */
  messages: number;
  tokens_before: number;
  tokens_after: number;
  /** As the provider reported them. The prompt includes cached tokens. */
  prompt_tokens: number | null;
  cache_read_tokens: number | null;
  cache_write_tokens: number | null;
  output_tokens: number | null;
  /** The `seen_hash` of the fold that was applied. */
  fold_hash: string | null;
  /** The start of the user's first words, as JSON. Null where originals are not kept. */
  title: string | null;
  /** What `tokens_after` is made of: `Kinds`, as JSON. */
  kinds: string;
  /** Where this request made a fold: its whole `Report` as JSON, with `summarizer`, the summary's model, if any. */
  report: string | null;
}

export interface ProxySchema {
  folds: FoldRow;
  lessons: LessonRow;
  exchanges: ExchangeRow;
}
