import { z } from "zod";
import { pathName } from "../validate.js";
import { prepareAtRatio, pressure, time } from "./pressure.js";

// Capsules outlive the code that wrote them. Any change to what this file accepts needs a new SCHEMA beside it.

export const SCHEMA = "keepfold.capsule/1";

/** Sizes are in bytes of UTF-8. */
export const BOUNDS = Object.freeze({
  capsule: 48 * 1024,
  summary: 16 * 1024,
  roleInstructions: 8 * 1024,
  claimCeiling: 1024,
  blocker: 1024,
  blockers: 16,
  reference: 512,
  references: 32,
});

const text = (bytes: number) =>
  z
    .string()
    .refine((value) => Buffer.byteLength(value) <= bytes, {
      error: `is over its bound of ${bytes} bytes`,
      params: { isBound: true },
    })
    .refine((value) => value.isWellFormed(), "holds half a surrogate pair");

const references = z.array(text(BOUNDS.reference).min(1)).max(BOUNDS.references);

export const sha256 = z.string().regex(/^[\da-f]{64}$/, "must be a SHA-256 hash, as 64 lowercase hex digits");
export const epoch = z.int().nonnegative();

export const capsule = z.strictObject({
  schema: z.literal(SCHEMA),
  swarmId: pathName,
  workerId: pathName,
  sourceEpoch: epoch,
  createdAt: time,
  pressure,
  prepareAtRatio,
  checkpointHash: sha256,
  roleInstructions: text(BOUNDS.roleInstructions),
  /** The most that the new carrier may claim to be true of the work. */
  claimCeiling: text(BOUNDS.claimCeiling),
  blockers: z.array(text(BOUNDS.blocker).min(1)).max(BOUNDS.blockers),
  taskRefs: references,
  resultRefs: references,
  evidenceRefs: references,
  summary: z.strictObject({
    authority: z.literal("CONTEXT_ONLY"),
    author: z.enum(["CALLER", "ENGINE"]),
    text: text(BOUNDS.summary),
  }),
  /** Over all the fields above. */
  signature: z
    .strictObject({
      algorithm: z.literal("Ed25519"),
      value: z.string().regex(/^[\da-f]{128}$/, "must be 128 lowercase hex digits"),
    })
    .optional(),
  /** Over all the other fields. It covers the signature, so that taking that off is a change like any other. */
  hash: sha256,
});

export type Capsule = z.infer<typeof capsule>;
