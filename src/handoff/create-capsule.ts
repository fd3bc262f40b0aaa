import { z } from "zod";
import { KeepfoldError } from "../error.js";
import { FORMATS } from "../formats/detect.js";
import { parse } from "../validate.js";
import { BOUNDS, type Capsule, SCHEMA } from "./capsule.js";
import { checkSecrets } from "./check-secrets.js";
import { hashCheckpoint } from "./checkpoint.js";
import { gateInput, passGate } from "./gate.js";
import { hashOf, type Key, readKey, signatureOf } from "./seal.js";
import { LEAST_SUMMARY_BYTES, summarize } from "./summarize.js";
import { checkContent } from "./verify-capsule.js";

const texts = z.array(z.string()).readonly().default([]);

const capsuleInput = z.strictObject({
  ...gateInput.shape,
  swarmId: z.string(),
  workerId: z.string(),
  sourceEpoch: z.number(),
  /** Default: now. */
  createdAt: z.string().optional(),
  roleInstructions: z.string().default(""),
  claimCeiling: z.string().default("Claim nothing as done or true that you have not checked yourself."),
  blockers: texts,
  taskRefs: texts,
  resultRefs: texts,
  evidenceRefs: texts,
  /** Give this or `transcript`. */
  summary: z.string().optional(),
  /** A request body or list of messages in any format, or the text of such a file or of a session log. */
  transcript: z.custom<object | string>().optional(),
  /** The transcript's. Default: detected. */
  format: z.enum(FORMATS.map(({ name }) => name)).optional(),
  /** For a summary that the engine writes. Default: 16 KiB. */
  maxSummaryBytes: z.int().min(LEAST_SUMMARY_BYTES).max(BOUNDS.summary).default(BOUNDS.summary),
  /** A private key to sign with. */
  key: z.custom<Key>().optional(),
});

export type CapsuleInput = z.input<typeof capsuleInput>;

/**
 * Runs the gate, and makes the capsule if it says `PREPARE_REQUIRED`. Nothing is stored.
 *
 * @throws KeepfoldError `HANDOFF_BLOCKED` for any other status, `CAPSULE_SECRET`, or a code of the verifier's.
 */
export function createCapsule(input: CapsuleInput): Capsule {
  const { worker, summary, transcript, format, maxSummaryBytes, key, createdAt, ...fields } = parse(
    "handoff",
    capsuleInput,
    input,
  );
  passGate({ ...fields, worker });
  if ((summary === undefined) === (transcript === undefined)) {
    throw new KeepfoldError("INVALID_INPUT", "give either a summary or a transcript");
  }
  const signer = key === undefined ? undefined : readKey(key, "private");
  const given = {
    ...fields,
    schema: SCHEMA,
    createdAt: createdAt ?? new Date().toISOString(),
    checkpointHash: hashCheckpoint(worker.checkpoint as object),
  };
  const seal = (text: string): Capsule => {
    const author = transcript === undefined ? "CALLER" : "ENGINE";
    const body = { ...given, summary: { authority: "CONTEXT_ONLY", author, text } };
    // The stand-in for the hash lets bad input be refused before it is hashed.
    const { hash: _, ...checked } = checkContent({ ...body, hash: "0".repeat(64) });
    checkSecrets(checked);
    const signature = signer && { signature: { algorithm: "Ed25519", value: signatureOf(checked, signer) } };
    const signed = { ...checked, ...signature };
    return checkContent({ ...signed, hash: hashOf(signed) });
  };

  const capsule = seal(summary ?? "");
  if (transcript === undefined) return capsule;
  const room = BOUNDS.capsule - Buffer.byteLength(JSON.stringify(capsule));
  return seal(summarize(transcript, format, Math.min(room, maxSummaryBytes)));
}
