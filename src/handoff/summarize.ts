import { absorb } from "../digest/absorb.js";
import { type Digest, EMPTY_DIGEST } from "../digest/digest.js";
import { redactSecrets } from "../digest/secrets.js";
import { writeNote } from "../digest/write-note.js";
import { KeepfoldError } from "../error.js";
import { openEnvelope } from "../formats/envelope.js";
import type { FormatName } from "../formats/format.js";
import { readTranscript } from "../formats/read-transcript.js";
import { parseValues } from "../logs/parse-values.js";
import { type Input, readInput } from "../logs/read-input.js";
import { framesOf } from "../transcript/frames.js";
import { asObject } from "../transcript/json.js";
import { restoreLongNumbers, shieldLongNumbers } from "../transcript/long-numbers.js";
import { pairCalls } from "../transcript/pairing.js";
import { toolRoles } from "../transcript/tool-roles.js";
import { CALLER, takeEarlier } from "./earlier-notes.js";
import { spokenParts } from "./spoken.js";

export const LEAST_SUMMARY_BYTES = 1024;
/** The digest's shares are set in tokens, and a capsule's bounds in bytes. */
const BYTES_PER_TOKEN = 4;
/** How many times a summary's size the digest keeps to choose from. */
const CHOICE = 8;
/** A summary that the caller wrote is the only record of its conversation, so it outranks most fresh text. */
const CALLER_WEIGHT = 2;
const roleOf = toolRoles();

/** As JSON, where escapes count towards the capsule's bound. */
const bytesOf = (text: string) => Buffer.byteLength(JSON.stringify(text));
const count = (text: string) => Math.ceil(bytesOf(text) / BYTES_PER_TOKEN);

/** The digest's note on a whole transcript in at most `bytes`, with no reasoning, tool output or known credential. */
export function summarize(transcript: object | string, format: FormatName | undefined, bytes: number): string {
  const digest = digestOf(transcript, format, bytes * CHOICE);
  // A worker moves between tasks, so no request is still the latest.
  const spec = { digest, pins: [], newestUserAt: Number.POSITIVE_INFINITY, keptText: "", count };
  for (let budget = Math.floor(bytes / BYTES_PER_TOKEN); budget > 0; budget = Math.floor(budget * 0.9)) {
    const text = restoreLongNumbers(writeNote(spec, budget).text).split("\n").map(redactFully).join("\n");
    if (bytesOf(text) <= bytes) return text.toWellFormed();
  }
  const what = "the summary's least content, which is its pins and the start of the task";
  throw new KeepfoldError("CAPSULE_OVER_BOUND", `${bytes} bytes are left, and too few for ${what}`);
}

/** Excerpts that are harmless apart may look like a credential side by side. */
function redactFully(line: string): string {
  const redacted = redactSecrets(line);
  return redacted === line ? line : redactFully(redacted);
}

function digestOf(transcript: object | string, formatName: FormatName | undefined, capacity: number): Digest {
  const input = typeof transcript === "string" ? readLog(transcript) : { request: transcript };
  const { format, list } = openEnvelope(input.request, formatName ?? input.format);
  const earlier = takeEarlier(readTranscript(format, list).messages);
  const messages = [...earlier.note, ...spokenParts(earlier.messages, format.name, roleOf)];
  const frames = framesOf(messages, pairCalls(messages, format.rules.responseSpansMessages === true));
  const digest = absorb(EMPTY_DIGEST, frames, { messages, roleOf, capacity, misfits: new Set() });
  if (digest.entries.length === 0) {
    throw new KeepfoldError("INVALID_INPUT", `read as ${format.name}, the transcript holds no user's or agent's words`);
  }
  const entries = digest.entries.map((entry) => {
    if (entry.voice !== "summary" || entry.label !== CALLER) return entry;
    return { ...entry, pieces: entry.pieces.map(({ text, weight }) => ({ text, weight: weight * CALLER_WEIGHT })) };
  });
  return { ...digest, entries };
}

/** pi resends unsigned thinking as plain text, and opencode a file as the user's. Only their logs still tell. */
function readLog(given: string): Pick<Input, "request" | "format"> {
  const text = shieldLongNumbers(given.trimStart());
  const input = readInput(text);
  if (input.source !== "pi" && input.source !== "opencode") return input;
  const isSpoken = ({ type, synthetic }: Record<string, unknown>) => type !== "thinking" && synthetic !== true;
  const spoken = (_: string, value: unknown) =>
    Array.isArray(value) ? value.filter((item) => isSpoken(asObject(item))) : value;
  const records = parseValues(text).values.map(({ value }) => JSON.stringify(value, spoken));
  return readInput(records.join("\n"));
}
