import type { KeepfoldErrorCode } from "../error.js";
import type { Api } from "./route.js";

/** An answer that keepfold gives in the provider's place. */
export interface Refusal {
  readonly status: 400 | 401 | 403 | 413 | 426 | 502 | 503;
  readonly code: KeepfoldErrorCode;
  readonly message: string;
}

export const UNAVAILABLE = {
  status: 503,
  code: "UNAVAILABLE",
  message: "this request has to be folded, and that has failed; the log says why",
} as const;

const NAMES: Record<Refusal["status"], readonly [anthropic: string, google: string]> = {
  400: ["invalid_request_error", "INVALID_ARGUMENT"],
  401: ["authentication_error", "UNAUTHENTICATED"],
  403: ["permission_error", "PERMISSION_DENIED"],
  413: ["request_too_large", "INVALID_ARGUMENT"],
  426: ["invalid_request_error", "FAILED_PRECONDITION"],
  502: ["api_error", "UNAVAILABLE"],
  503: ["api_error", "UNAVAILABLE"],
};

/** In the shape that the API's clients can read, and for an overflow in the words that they look for. */
export function refusalBody(api: Api | undefined, { status, code, message: why }: Refusal): string {
  const isOverflow = code === "OVER_BUDGET";
  const message = `keepfold: ${isOverflow ? "prompt is too long: " : ""}${why}`;
  const [type, name] = NAMES[status];
  if (api === "anthropic") return JSON.stringify({ type: "error", error: { type, message } });
  if (api === "gemini") return JSON.stringify({ error: { code: status, message, status: name } });
  const error = {
    message,
    type: status >= 500 ? "server_error" : "invalid_request_error",
    param: null,
    code: isOverflow ? "context_length_exceeded" : code.toLowerCase(),
  };
  return JSON.stringify({ error });
}
