import { asObject, asString } from "../transcript/json.js";
import type { SummarizeFunction } from "./types.js";

export type Call = Parameters<SummarizeFunction>[0];

export interface Reply {
  readonly text: string;
  readonly finishReason: string;
  readonly inputTokens?: number | undefined;
  readonly outputTokens?: number | undefined;
}

/** A summary model, however it was given. */
export interface Model {
  /** What its window is looked up by. */
  readonly name: string;
  /** Known to be served with this window, whatever its name promises. */
  readonly window?: number | undefined;
  /** Its server may drop part of a long prompt and say nothing. */
  readonly mayTruncate?: boolean | undefined;
  /** To be kept out of every report. */
  readonly apiKey?: string | undefined;
  /** The output limit to ask for, so that a summary of `cap` tokens can be finished. */
  outputFor(cap: number): number;
  call(call: Call): Promise<Reply>;
}

export const fromFunction = (summarize: SummarizeFunction): Model => ({
  name: "",
  outputFor: (cap) => cap,
  async call(call) {
    const answer: unknown = await summarize(call);
    const { text, finishReason } = typeof answer === "string" ? { text: answer, finishReason: "" } : asObject(answer);
    return { text: asString(text), finishReason: asString(finishReason) || "stop" };
  },
});
