import { hash } from "node:crypto";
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
