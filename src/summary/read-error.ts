import { type Classified, classifyError } from "../formats/classify-error.js";
import { asNumber, asObject, asString } from "../transcript/json.js";

export interface CallError extends Classified {
  readonly detail: string;
  readonly retryAfterMs?: number | undefined;
  /** The reply had begun when it broke off. */
  readonly brokeOff?: boolean;
}

const BROKE_OFF = /terminated|other side closed|ended without a finish/i;

/** Reads whatever a call threw: an error of the AI SDK or of a vendor's SDK, or the bare error event of a stream. */
export function readError(thrown: unknown): CallError {
  const error = asObject(thrown);
  const inner = asObject(error.error ?? error.cause);
  const status = asNumber(error.statusCode) ?? asNumber(error.status);
  const body = typeof error.responseBody === "string" ? error.responseBody : undefined;
  const message = asString(thrown) || asString(error.message) || asString(inner.message) || body || "no message";
  const clues = [message, body, error.type, error.code, inner.message, inner.type, inner.code].map(asString).join(" ");
  const failed = status !== undefined && status >= 300;
  return {
    ...classifyError({ status, text: failed && body === "" ? "" : clues }),
    detail: failed ? `HTTP ${status}: ${message}` : message,
    retryAfterMs: retryAfter(error.responseHeaders ?? error.headers),
    brokeOff: !failed && !/cannot connect/i.test(message) && BROKE_OFF.test(clues),
  };
}

function retryAfter(headers: unknown): number | undefined {
  const read = (name: string) =>
    asNumber(Number.parseFloat(asString(headers instanceof Headers ? headers.get(name) : asObject(headers)[name])));
  const seconds = read("retry-after");
  return read("retry-after-ms") ?? (seconds === undefined ? undefined : seconds * 1000);
}
