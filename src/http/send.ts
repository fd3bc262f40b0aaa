import { KeepfoldError, type KeepfoldErrorCode, messageOf } from "../error.js";
import { asBase64, asObject, asString, isObject, tryParse } from "../transcript/json.js";

export interface ClientOptions {
  /** Where `keepfold serve` listens. It may end in a path. */
  readonly url: string;
  readonly token: string;
  /** Further attempts at a call that is safe to repeat. Default: 4. */
  readonly retries?: number | undefined;
  /** For each attempt. Default: 30 s. */
  readonly timeoutMs?: number | undefined;
}

type Method = "GET" | "PUT" | "POST" | "PATCH" | "DELETE";
type Payload = { readonly body?: object; readonly key?: string; readonly isIdempotent?: boolean };
/** Status 0: no answer, so the call may or may not have happened. */
type Failure = { readonly error: KeepfoldError; readonly status: number; readonly waitMs?: number };

const PASSING = [0, 502, 503, 504];
const LONGEST_WAIT_MS = 60_000;

/** The client's transport: one JSON call, repeated where that can do no harm. */
export function createSender({ url, token, retries = 4, timeoutMs = 30_000 }: ClientOptions) {
  const base = URL.canParse(url) ? new URL(url) : undefined;
  if (!base || !/^https?:$/.test(base.protocol) || base.username || base.password || base.search) {
    throw invalid("`url` must be an http or https URL without credentials or a query");
  }
  if (typeof token !== "string" || !/^[ -~]+$/.test(token.trim())) throw invalid("`token` must be printable ASCII");
  if (!Number.isInteger(retries) || retries < 0) throw invalid("`retries` must be a whole number, 0 or more");
  if (!Number.isInteger(timeoutMs) || timeoutMs < 1 || timeoutMs >= 2 ** 31) {
    throw invalid("`timeoutMs` must be a whole number from 1 to 2147483647");
  }
  const root = base.origin + base.pathname.replace(/\/$/, "");

  return async <Reply>(method: Method, path: string, payload: Payload = {}): Promise<Reply> => {
    const init = { method, ...encode(token.trim(), payload) };
    // A second clear or erasure would also take the turns that arrived after the first.
    const isSafe = method === "GET" || method === "PUT" || payload.key !== undefined || payload.isIdempotent;
    for (let retry = 0; ; retry++) {
      const outcome = await attempt(root, path, { ...init, signal: AbortSignal.timeout(timeoutMs) });
      if ("reply" in outcome) return outcome.reply as Reply;
      // A 429 is given before any work is done.
      const mayRepeat = outcome.status === 429 || (isSafe && PASSING.includes(outcome.status));
      const waitMs = outcome.waitMs || Math.min(200 * 2 ** retry, 5000) * (0.5 + Math.random());
      if (!mayRepeat || retry >= retries || waitMs > LONGEST_WAIT_MS) throw outcome.error;
      await new Promise((resolve) => setTimeout(resolve, waitMs));
    }
  };
}

const invalid = (message: string) => new KeepfoldError("INVALID_OPTION", message);

function encode(token: string, { body, key }: Payload): RequestInit {
  try {
    const headers = new Headers({ Authorization: `Bearer ${token}` });
    if (body) headers.set("Content-Type", "application/json");
    // A header holds bytes, one to a character.
    if (key !== undefined) headers.set("Idempotency-Key", String.fromCharCode(...new TextEncoder().encode(key)));
    if (key && /\p{Cc}/u.test(key)) throw new Error("the idempotency key holds a control character");
    return { headers, body: JSON.stringify(body, asBase64) };
  } catch (cause) {
    throw new KeepfoldError("INVALID_INPUT", `cannot send this: ${messageOf(cause).split("\n")[0]}`, { cause });
  }
}

async function attempt(root: string, path: string, init: RequestInit): Promise<{ reply: unknown } | Failure> {
  try {
    const response = await fetch(root + path, init);
    const { ok, status, headers } = response;
    const reply = tryParse(await response.text());
    if (status === 204 || (ok && isObject(reply))) return { reply };
    const { code, message } = asObject(asObject(reply).error);
    const error =
      typeof code === "string"
        ? new KeepfoldError(code as KeepfoldErrorCode, asString(message))
        : new KeepfoldError(GATEWAY_CODES[status] ?? "UNAVAILABLE", `${root} answered ${status}, but not as keepfold`);
    return { error, status, waitMs: Number(headers.get("retry-after")) * 1000 };
  } catch (cause) {
    const why = messageOf(asObject(cause).cause ?? cause) || messageOf(cause);
    return { error: new KeepfoldError("UNAVAILABLE", `cannot reach ${root}: ${why}`, { cause }), status: 0 };
  }
}

/** What a proxy in front of the service means by its own refusals. */
const GATEWAY_CODES: Record<number, KeepfoldErrorCode> = {
  401: "UNAUTHORIZED",
  413: "INPUT_TOO_LARGE",
  429: "RATE_LIMITED",
};
