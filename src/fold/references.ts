import { hash } from "node:crypto";
import type { Digest, Entry } from "../digest/digest.js";
import { notePositions } from "../digest/read-note.js";
import type { Recorded } from "../formats/read-transcript.js";
import type { Fold, Prefix } from "./fold.js";

/**
 * A message's number, and four letters that depend on the history up to it, as in `#12kqzd`.
 * A reference that has outlived its history so leads nowhere, and not to whatever has that number now.
 */
export function referenceTo(at: number, prefixHash: string): string {
  const letters = Array.from(hash("sha256", prefixHash, "buffer").subarray(0, 4), (byte) => 97 + (byte % 26));
  return `#${at}${String.fromCharCode(...letters)}`;
}

export const HANDLE_LENGTH = 12;

/**
 * Opens the history up to one message to a reader that cannot tell which conversation is asking, such as the MCP
 * server. It is 72 bits of that history's hash, so only who holds the history, or was shown the handle, can know it.
 */
export const handleOf = (prefixHash: string): string => prefixHash.slice(0, HANDLE_LENGTH);

/** The start of the history that holds all that a fold removes or shortens. */
export const reachOf = ({ covers, cuts }: Pick<Fold, "covers" | "cuts">): Prefix =>
  cuts.reduce((reach, { message, hash }) => (message < reach.count ? reach : { count: message + 1, hash }), covers);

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
