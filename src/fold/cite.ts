import type { Digest, Entry } from "../digest/digest.js";
import { notePositions } from "../digest/read-note.js";
import type { Recorded } from "../formats/read-transcript.js";
import { referenceTo } from "./references.js";

/** Gives a reference to each entry that was read from one message of this history. */
export function withReferences(digest: Digest, messages: readonly Recorded[]): Digest {
  // What an earlier note held is placed just ahead of that note, and a to-do item may be put together from several calls.
  const notes = notePositions(messages);
  const isTraceable = ({ at, voice }: Entry) => !notes.includes(at + 1) && voice !== "plan" && voice !== "summary";
  const entries = digest.entries.map((entry) => {
    const source = messages[entry.at];
    return source && isTraceable(entry) ? { ...entry, reference: referenceTo(entry.at, source.hash) } : entry;
  });
  return { ...digest, entries };
}
