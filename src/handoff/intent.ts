import { type VerifyOptions, verifyCapsule } from "./verify-capsule.js";

/** Says that a worker wants a new carrier. It names none, and nothing accepts it as permission. */
export interface ReplacementIntent {
  readonly schema: "keepfold.intent/1";
  readonly authority: "NON_AUTHORIZING";
  readonly swarmId: string;
  readonly workerId: string;
  readonly sourceEpoch: number;
  readonly capsuleHash: string;
}

/** Verifies the capsule first. Nothing is stored. */
export function createIntent(capsule: unknown, options?: VerifyOptions): ReplacementIntent {
  const { swarmId, workerId, sourceEpoch, hash: capsuleHash } = verifyCapsule(capsule, options);
  return { schema: "keepfold.intent/1", authority: "NON_AUTHORIZING", swarmId, workerId, sourceEpoch, capsuleHash };
}
