/** What a provider's refusal means, and so what can help. */
export type ErrorKind =
  /** More tokens than the model's window: send less. */
  | "overflow"
  /** More tokens than the account may use in a minute: send less, but learn nothing about the window. */
  | "ceiling"
  /** The output limit asked for is past the model's. */
  | "output-limit"
  | "bytes"
  | "media"
  /** Signed thinking no longer matches what precedes it: leave it out. */
  | "stale-thinking"
  /** Wait, then send the same again. */
  | "throttle"
  | "transient"
  /** Credentials, billing, structure: neither waiting nor a smaller request helps. */
  | "other";

export interface Classified {
  readonly kind: ErrorKind;
  /** The window or the ceiling in tokens, where the error states it. */
  readonly limit?: number | undefined;
}

const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join("|"), "i");

const BILLING = /insufficient_quota|credit balance|spend(?:ing)? limit|usage limits?\b/i;
const PER_MINUTE = /(?:tokens per min|\bTPM\b)[^\n]{0,40}?Limit:? (\d+),(?: Used:? \d+,)? Requested:? (\d+)/i;
const THROTTLE = /rate.?limit|too many requests|throttl|tokens per min|please wait|overloaded|RESOURCE_EXHAUSTED/i;
const BYTES = /request_too_large|(?:entity|payload|body) too large|payload size exceeds/i;
const MEDIA = /many-image|image dimensions exceed|image exceeds|too many images/i;
const STALE_THINKING = /invalid\W+(?:signature|data)\W+in\W+(?:redacted_)?thinking|bound to a different conversation/i;
const STRUCTURE = /string too long|jinja|chat template|roles must alternate/i;
const OUTPUT_LIMIT = anyOf(
  /max_(?:completion_|output_)?tokens\W{0,3} (?:is too large|must be (?:less|at most))/,
  /maximum allowed number of output tokens|valid range of max_tokens|maxOutputTokens value of/,
);
const OVERFLOW = anyOf(
  /(?:prompt|input) (?:is )?too long|input_too_large|prompt exceeds max length/,
  /context_length_exceeded|exceed_context_size|context_?window_?exceeded|context window exceeds limit/,
  /exceeds? (?:the |this )?(?:model's |available )?context (?:limit|window|size)/,
  /maximum (?:context|prompt|allowed input) length|(?:greater|longer) than the (?:model's )?context length/,
  /(?:input|prompt) tokens? (?:count \S{0,12} ?(?:\d+ )?)?exceeds? the|exceeded model token limit/,
  /reduce the length of the messages|prompt contains at least \d+ input tokens|range of input length should be/,
);
const WINDOW = anyOf(
  /\d(?: tokens)? > (\d+)/,
  /(?:(?:context|prompt|input) length (?:is only|is|of)|limit of|token limit:) (\d+)/,
  /(?:tokens allowed|context length|context size) \((\d+)/,
  /model with (\d+) maximum|n_ctx\W{1,4}(\d+)|input length should be \[\d+, ?(\d+)/,
);
const TRANSIENT = /server_error|api_error|ECONN|ETIMEDOUT|EPIPE|cannot connect|fetch failed|socket|terminated/i;

/**
 * Reads a provider's error from its body or message, and its HTTP status where there is one: an error may also come
 * inside a stream that began with 200. Look-alikes are tested first, since taking one for an overflow destroys context.
 */
export function classifyError({ status = 0, text }: { status?: number | undefined; text: string }): Classified {
  // Go servers escape `>` in JSON, and some print thousands with commas.
  const said = text
    .slice(0, 8000)
    .replaceAll("\\u003e", ">")
    .replace(/(?<=\d),(?=\d{3}\b)/g, "");
  if (status === 401 || status === 403 || BILLING.test(said)) return { kind: "other" };
  const [, allowed, requested] = PER_MINUTE.exec(said) ?? [];
  if (Number(requested) > Number(allowed)) return { kind: "ceiling", limit: Number(allowed) };
  if (status === 429 || status === 529 || THROTTLE.test(said)) return { kind: "throttle" };
  if (BYTES.test(said)) return { kind: "bytes" };
  if (MEDIA.test(said)) return { kind: "media" };
  if (STALE_THINKING.test(said)) return { kind: "stale-thinking" };
  if (STRUCTURE.test(said)) return { kind: "other" };
  if (OVERFLOW.test(said)) {
    const stated = WINDOW.exec(said)?.slice(1).find(Boolean);
    return { kind: "overflow", limit: stated ? Number(stated) : undefined };
  }
  if (OUTPUT_LIMIT.test(said)) return { kind: "output-limit" };
  // Some servers answer an overflow with a status alone.
  if ((status === 400 || status === 413) && !said.trim()) return { kind: "overflow" };
  if (status === 413) return { kind: "bytes" };
  const isTransient = status >= 300 ? status >= 500 || status === 408 : TRANSIENT.test(said);
  return { kind: isTransient ? "transient" : "other" };
}
