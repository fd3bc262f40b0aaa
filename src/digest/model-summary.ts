import { quoteAsData } from "../transcript/quote.js";
import type { Digest, Entry } from "./digest.js";
import { documentPieces } from "./prose.js";

/** A checked summary of the first `through` messages. */
export interface ModelSummary {
  readonly text: string;
  readonly through: number;
}

/** Each summary is made from the one before it, so the newest replaces all others, a client's included. */
export const SUMMARY_KEY = "summary";

/** Of a note's room, what a summary may take. The digest spends the rest on what it left out. */
export const SUMMARY_SHARE = 0.4;

export const isModelSummary = ({ voice, label }: Entry): boolean => voice === "summary" && label === "model";

export function withSummary(digest: Digest, { text, through }: ModelSummary): Digest {
  // A model may echo what a tool printed, so its lines are quoted like a tool's.
  const quoted = text
    .split("\n")
    .flatMap((line) => quoteAsData(line) || [])
    .join("\n");
  const entry: Entry = {
    at: through - 0.5,
    voice: "summary",
    label: "model",
    key: SUMMARY_KEY,
    pieces: documentPieces(quoted, 5),
  };
  return { ...digest, entries: [...digest.entries.filter(({ key }) => key !== SUMMARY_KEY), entry] };
}

export function summaryIn(digest: Digest | undefined): ModelSummary | undefined {
  // One read back from an earlier note stands before the first message, and covers none of this history.
  const entry = digest?.entries.findLast((each) => isModelSummary(each) && each.at > 0);
  return entry && { text: entry.pieces.map(({ text }) => text).join(""), through: Math.ceil(entry.at) };
}
