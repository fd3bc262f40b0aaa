import { hash } from "node:crypto";
import type { Recorded, Transcript } from "../formats/read-transcript.js";
import { callsOf, type Message, type Part } from "../transcript/message.js";

// Some clients shorten their own old tool results as they go, which changes every hash from there on. A history's
// skeleton is what they leave alone: the roles, the words and the calls.

const sha256 = (text: string) => hash("sha256", text, "base64url");

function boneOf(part: Part): unknown {
  switch (part.kind) {
    case "text":
    case "opaque":
      return part.text.trim() || [];
    case "call":
      return [part.id, part.name, part.text];
    case "media":
      return [part.medium, part.bytes];
    case "reasoning":
      return [];
    default:
      return part.id;
  }
}

const skeletons = new WeakMap<Message, string>();

/** For each of the first `count` messages, a hash of the skeleton up to it. */
export function skeletonsOf(messages: readonly Recorded[], count: number): string[] {
  let chain = "";
  return messages.slice(0, count).map((message) => {
    chain = skeletons.get(message) ?? sha256(JSON.stringify([chain, message.role, message.parts.flatMap(boneOf)]));
    skeletons.set(message, chain);
    return chain;
  });
}

/** Enough to get past a greeting or a primer that all of an application's conversations share. */
export const OPENING = 8;

/** Names a history by how it begins. Until it has `OPENING` messages, that changes as it grows. */
export const openingOf = (messages: readonly Recorded[], count = messages.length): string =>
  skeletonsOf(messages, Math.min(OPENING, count)).at(-1) ?? "";

/** Two people can type the same words and get the same calls, so the credential is part of the key. */
export const skeletonKey = (credential: string, skeleton: string | undefined): string =>
  sha256(`${credential} ${skeleton}`);

/** Without ids that tell its calls apart, a skeleton says too little of whose results these are. */
export function hasDistinctCalls(messages: readonly Recorded[]): boolean {
  const calls = messages.flatMap(callsOf);
  const ids = new Set(calls.flatMap(({ id, name }) => (id && id !== name ? id : [])));
  return ids.size > 0 && ids.size === calls.length;
}

/** What a fold remembers of a message that it saw. */
export type Trace = readonly [hash: string, outputLength: number, outputHash: string];

const outputOf = ({ parts }: Message): string =>
  parts
    .flatMap((part) => (part.kind === "result" ? part.content : []))
    .map((part) => ("text" in part ? part.text : `\0${boneOf(part)}`.padEnd(1000)))
    .join("\n");

const outputs = new WeakMap<Message, readonly [number, string]>();

export function traceOf(message: Recorded): Trace {
  let known = outputs.get(message);
  if (!known) {
    const output = outputOf(message);
    known = [output.length, sha256(output).slice(0, 11)];
    outputs.set(message, known);
  }
  return [message.hash, ...known];
}

const SAYS_SO = /omitted|truncated|cleared|pruned|elided|compacted/i;
const MARKER_LENGTH = 100;

/** The messages whose output is not as traced, or undefined if one of them was replaced rather than shortened. */
export function shortenedSince(messages: readonly Recorded[], traces: readonly Trace[]): Set<number> | undefined {
  const shortened = new Set<number>();
  for (const [at, [hash, length, outputHash]] of traces.entries()) {
    const message = messages[at] as Recorded;
    if (message.hash === hash) continue;
    const [, lengthNow, outputHashNow] = traceOf(message);
    if (outputHashNow === outputHash) continue;
    const isShorter =
      lengthNow < length / 2 || (lengthNow <= length + MARKER_LENGTH && SAYS_SO.test(outputOf(message)));
    if (!isShorter) return undefined;
    shortened.add(at);
  }
  return shortened;
}

const relabelled = new WeakMap<Recorded, Recorded>();

/** Gives the traced messages their old hashes back, so that folds, originals and references all go on from them. */
export function relabel(transcript: Transcript, traces: readonly Trace[]): Transcript {
  let chain = "";
  const messages = transcript.messages.map((message, at) => {
    chain = traces[at]?.[0] ?? sha256(chain + message.hash);
    if (chain === message.hash) return message;
    // Counts are remembered by object.
    if (relabelled.get(message)?.hash !== chain) relabelled.set(message, { ...message, hash: chain });
    return relabelled.get(message) as Recorded;
  });
  return { ...transcript, messages };
}
