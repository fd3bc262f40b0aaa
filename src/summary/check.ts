import { namesIn } from "../digest/names.js";
import { redactSecrets } from "../digest/secrets.js";
import type { CountTokens } from "../tokens/tokenizer.js";
import { tail } from "../transcript/cut-text.js";
import { quoteAsData } from "../transcript/quote.js";
import type { Reply } from "./model.js";
import { defuse } from "./prompt.js";
import type { SummaryFailure } from "./types.js";

const FINISHED = /^(?:stop|end[_-]turn|stop[_-]sequence|completed?|eos(?:_token)?)$/i;
const FILTERED = /content[_-]filter|refusal|safety/i;
// Local servers leave a model's reasoning in its text.
const INLINE_REASONING = /^\s*<(think|thinking)>[\s\S]*?(?:<\/\1>|$)/;

// Each is tried on the opening alone: further in, the same words are what the conversation was about.
const REFUSAL = [
  /^(?:(?:I['’]m|I am) (?:\w+ )?(?:sorry|afraid)|sorry|I apologi[sz]e|as an AI)\b/i,
  /^(?:unfortunately, )?I(?: can['’]?t| cannot| can not| won['’]t| will not| must decline to|(?: am|['’]m) (?:unable|not able) to) (?:help|assist|comply|provide|summari[sz]e|fulfil|create|produce|write|do th|continue with)/i,
  /^(?:申し訳|すみません|(?:很|非常)?抱歉|对不起|我无法|죄송|lo siento|(?:je suis )?désolé|es tut mir leid|desculpe|извините)/i,
];
const REQUEST_FOR_INPUT = [
  /^(?:(?:sure|okay|ok|of course|certainly|understood)\W{1,3})?(?:please|(?:could|can|would) you(?: please)?) (?:provide|share|paste|send|give|clarify)\b/i,
  /^(?:I (?:don['’]t|do not) (?:see|have)|there(?: is|['’]s| was) no|you (?:haven['’]t|have not|didn['’]t|did not)|it (?:looks|seems) like (?:you|there|no)|no )[^.\n]{0,50}\b(?:conversation|history|transcript|to summari[sz]e)\b(?! (?:table|file|of|for|in)\b)/i,
  /^[^\n]{0,80}\b(?:how (?:can|may) I (?:help|assist)|what would you like me to|please (?:provide|share|paste|send) the (?:conversation|history|transcript|text))\b/i,
  /^(?:请(?:您)?提供|要約する[^。\n]{0,30}(?:ください|下さい))/,
];
const PLACEHOLDER = [
  /^[^\p{L}\p{N}]*(?:n\/?a|none|null|undefined|todo|tbd|ok(?:ay)?|understood|placeholder|object Object|no (?:content|response)|empty)?[^\p{L}\p{N}]*$/iu,
  /^[[(<{]+[^\n\])>}]{0,40}(?:summary|placeholder)[^\n\])>}]{0,40}[\])>}]+$/i,
  /^\W{0,3}(?:no summary|nothing to summari[sz]e|summary (?:is )?(?:unavailable|not available|goes here|pending|omitted)|[^.\n]{0,40}too long to summari[sz]e)[^\n]{0,60}$/i,
];
const ERROR_TEXT = [
  /^\W{0,3}(?:(?:\w+ )?\w*(?:error|exception)(?: code)?\]? ?[:(\d]|\[error\]|error (?:generating|while|during)\b|an? (?:\w+ )?error (?:has )?occurred)/i,
  /^(?:(?:HTTP\S* )?[45]\d\d\W{1,3}(?:too many|bad |internal|service|unauthori|forbidden|gateway|status|")|\{\s*"(?:error|type": ?"error)|<!doctype|<html|traceback \()/i,
  /^(?:(?:failed|unable) to (?:generate|summari[sz]e)|summar\w+ (?:generation )?failed|(?:rate limit (?:exceeded|reached)|internal server error|service unavailable|request timed out|overloaded|prompt is too long)(?:$|[.:]| for))/i,
];
const NARRATION =
  /\b(?:the user (?:asked|wanted|reported|said)|the (?:agent|assistant)|(?:was|were) (?:fixed|traced|caused))\b/i;

const REPEATS = /(.{1,500}?)\1{3,}/g;
const LOOP_SEARCH = 6000;
const SHORTEST_LOOP = 120;
const MOST_QUOTED_REPEATS = 20;

interface Against {
  readonly cap: number;
  readonly count: CountTokens;
  /** The text that was to be summarised. */
  readonly source: string;
}

export const failure = (reason: SummaryFailure["reason"], detail: string): SummaryFailure => ({
  ok: false,
  reason,
  detail,
});

/** The reply as text that is safe to place in a note, or why it must not be used. No `detail` quotes its text. */
export function checkReply(reply: Reply, { cap, count, source }: Against): { ok: true; text: string } | SummaryFailure {
  const { finishReason } = reply;
  if (FILTERED.test(finishReason)) return failure("refusal", `the provider withheld the reply (${finishReason})`);
  if (!FINISHED.test(finishReason)) return failure("incomplete", `the reply was not finished (${finishReason})`);

  const said = reply.text.replace(INLINE_REASONING, "").trim();
  const lines = redactSecrets(said).split("\n").map(quoteAsData);
  const text = defuse(lines.filter(Boolean).join("\n"));
  const tokens = count(text);
  if (tokens > cap) return failure("too-long", `the reply has ${tokens} tokens, past the cap of ${cap}`);

  const opensLike = (patterns: RegExp[]) => patterns.some((pattern) => pattern.test(said.slice(0, 400)));
  if (!text) return failure("empty", "the reply is empty");
  if (text.length < 200 && opensLike(PLACEHOLDER)) return failure("empty", "the reply is a placeholder");
  if (opensLike(REFUSAL)) return failure("refusal", "the reply is a refusal");
  if (opensLike(REQUEST_FOR_INPUT) && !isAbout(source, text)) return failure("refusal", "the reply asks for input");
  if (opensLike(ERROR_TEXT) && !isAbout(source, text)) return failure("error", "the reply is an error message");
  if (loops(text, source)) return failure("loop", "the reply repeats itself");
  return { ok: true, text };
}

/** A summary may open with the error that it is about, but then goes on to tell of the conversation. */
const isAbout = (source: string, text: string): boolean =>
  NARRATION.test(text) || [...namesIn(text)].filter((name) => source.includes(name)).length >= 2;

/** Only exact repeats in a row count, so lines that differ by a number pass, as does a short quote of a dull log. */
function loops(text: string, source: string): boolean {
  for (const [run, unit = ""] of `${tail(text, LOOP_SEARCH).replaceAll("\n", " ")} `.matchAll(REPEATS)) {
    if (run.length < SHORTEST_LOOP || !/\p{L}/u.test(unit)) continue;
    // The match may start anywhere in the repeated line, but one of its halves holds no seam.
    const isQuoted = [unit.slice(0, unit.length / 2), unit.slice(unit.length / 2)].some((half) =>
      source.includes(half.trim()),
    );
    if (!isQuoted || run.length / unit.length > MOST_QUOTED_REPEATS || run.length > text.length * 0.9) return true;
  }
  return false;
}
