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
  | "RATE_LIMITED"
  /** The database, the queue or the service cannot be reached or used. Trying again may help. */
  | "UNAVAILABLE"
  /** The database was written by a newer keepfold. */
  | "SCHEMA_TOO_NEW";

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
