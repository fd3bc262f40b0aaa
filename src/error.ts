export type KeepfoldErrorCode =
  /** The input is not a request, message array or session log that keepfold can read. */
  | "INVALID_INPUT"
  | "INVALID_OPTION"
  /** A fold that was handed back is damaged or comes from a newer version. */
  | "INVALID_FOLD"
  /** The input is past a stated limit on size or nesting. */
  | "INPUT_TOO_LARGE"
  /** The model's window is unknown and no `budget` was given. */
  | "BUDGET_REQUIRED"
  /** What may not be cut does not fit the budget, or the limits on bytes and images. */
  | "OVER_BUDGET"
  /** The result would break a provider's rule that keepfold cannot repair. */
  | "INVALID_RESULT"
  | "HOOK_FAILED"
  | "ABORTED"
  | "NOT_FOUND"
  /** A session id or an idempotency key is already in use for something else. */
  | "CONFLICT"
  | "UNAUTHORIZED"
  /** The key is valid, but its role does not allow this. */
  | "FORBIDDEN"
  | "RATE_LIMITED"
  /** The database, the queue or the service cannot be reached or used. Trying again may help. */
  | "UNAVAILABLE"
  /** The database was written by a newer keepfold. */
  | "SCHEMA_TOO_NEW"
  /** The gate's status is not `PREPARE_REQUIRED`. */
  | "HANDOFF_BLOCKED"
  /** The epoch is not the worker's, or the carrier has been replaced. */
  | "STALE_EPOCH"
  | "TRANSFER_EXPIRED"
  /** A capsule was refused. docs/handoff.md says what each means. */
  | `CAPSULE_${"MALFORMED" | "UNSUPPORTED" | "EXTRA_FIELD" | "BAD_PRESSURE" | "OVER_BOUND" | "BAD_TIMES" | "SECRET"}`
  | `CAPSULE_${"MALFORMED_HASH" | "WRONG_HASH" | "ALTERED" | "UNSIGNED" | "BAD_SIGNATURE"}`;

/** Every refusal by keepfold. `code` is stable; `message` is one line for people. */
export class KeepfoldError extends Error {
  override readonly name = "KeepfoldError";

  constructor(
    readonly code: KeepfoldErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
