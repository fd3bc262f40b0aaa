import { absorb } from "../digest/absorb.js";
import { type Digest, EMPTY_DIGEST } from "../digest/digest.js";
import { withSummary } from "../digest/model-summary.js";
import type { Cited } from "../digest/note-syntax.js";
import { writeNote } from "../digest/write-note.js";
import { readTranscript } from "../formats/read-transcript.js";
import type { CountTokens } from "../tokens/tokenizer.js";
import { type Frame, framesOf } from "../transcript/frames.js";
import { asObject } from "../transcript/json.js";
import type { Message } from "../transcript/message.js";
import { pairCalls } from "../transcript/pairing.js";
import { toolRoles } from "../transcript/tool-roles.js";
import type { FoldInput } from "./compactor.js";
import type { MemoryFold } from "./memory.js";
import { formatNamed } from "./sessions.js";

// A memory that is the engine's note. Its state is the digest, so each fold reads only the new turns.

const STATE = "keepfold-digest-1";
const CHARACTERS_PER_TOKEN = 16;
const NAMES_PER_TOKEN = 0.4;
const roleOf = toolRoles();

/** Holds the place of all that came before, so that no new message is taken for the opening of a conversation. */
const EARLIER: Message = { role: "user", parts: [] };

export interface Turns {
  readonly messages: readonly Message[];
  readonly refs: readonly (number | undefined)[];
  readonly frames: readonly Frame[];
}

export function readTurns(sessions: FoldInput["sessions"]): Turns {
  const messages = sessions.flatMap(({ format, messages: raws }) => {
    const { lead, messages: rest } = readTranscript(formatNamed(format), raws);
    // The system messages among them are those that could not be carried on. They are quoted as data.
    return [
      EARLIER,
      ...[...lead, ...rest].map(
        (each): Message => (each.role === "system" ? { ...each, role: "user", foreign: true } : each),
      ),
    ];
  });
  const refs = sessions.flatMap((session) => [undefined, ...session.messages.map((_, at) => session.refs?.[at])]);
  return { messages, refs, frames: framesOf(messages, pairCalls(messages, true)) };
}

export function digestOf(prior: FoldInput["prior"]): Digest {
  if (!prior) return EMPTY_DIGEST;
  const { kind, digest } = asObject(prior.state);
  return kind === STATE ? (digest as Digest) : withSummary(EMPTY_DIGEST, { text: prior.text, through: 0 });
}

export function absorbTurns(earlier: Digest, { messages, refs, frames }: Turns, capTokens: number): Digest {
  // The new messages are numbered from 0, so the earlier ones move back.
  const shift = earlier.now + 1;
  const shifted = {
    ...earlier,
    now: -1,
    entries: earlier.entries.map((entry) => ({ ...entry, at: entry.at - shift })),
  };
  const source = { messages, roleOf, capacity: capTokens * CHARACTERS_PER_TOKEN, misfits: new Set<Frame>() };
  const digest = absorb(shifted, frames, source);
  const entries = digest.entries.map(
    (entry): Cited =>
      refs[entry.at] === undefined || entry.voice === "plan" ? entry : { ...entry, reference: `#${refs[entry.at]}` },
  );
  return { ...digest, entries, names: digest.names.slice(0, capTokens * NAMES_PER_TOKEN) };
}

export function writeMemory(digest: Digest, capTokens: number, count: CountTokens): MemoryFold {
  // A request counts as the latest only while the agent is still at work on it.
  const isOpen = !digest.entries.findLast(({ voice }) => voice === "user")?.closed;
  const newestUserAt = isOpen ? Number.NEGATIVE_INFINITY : Number.POSITIVE_INFINITY;
  const cited = digest.entries.some((entry: Cited) => entry.reference);
  const { text, tokens } = writeNote({ digest, pins: [], newestUserAt, keptText: "", count, cited }, capTokens);
  return { text, tokens, state: { kind: STATE, digest } };
}
