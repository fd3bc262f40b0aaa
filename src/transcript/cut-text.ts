import { tryParse } from "./json.js";

const isLowSurrogate = (code: number) => code >= 0xdc00 && code <= 0xdfff;

/** The first `length` units, or one fewer so as not to split a character. */
export const head = (text: string, length: number): string =>
  text.slice(0, length > 0 && isLowSurrogate(text.charCodeAt(length)) ? length - 1 : length);

export function tail(text: string, length: number): string {
  const start = Math.max(0, text.length - length);
  return text.slice(start > 0 && isLowSurrogate(text.charCodeAt(start)) ? start + 1 : start);
}

export const clip = (text: string, length: number): string => (text.length > length ? `${head(text, length)}…` : text);

/** Keeps about `keep` characters from the two ends, with a marker between them. Never lengthens the text. */
export function cutMiddle(text: string, keep: number): string {
  const start = head(text, Math.ceil(keep * 0.6));
  const end = tail(text, Math.floor(keep * 0.4));
  const cut = `${start}\n[… ${text.length - start.length - end.length} characters cut by keepfold …]\n${end}`;
  return cut.length < text.length ? cut : text;
}

/** A path or an id is no use in part. */
const SHORT_ARGUMENT = 200;

/** Shortens a call's arguments. JSON stays valid and keeps its shape: each long string in it is cut to `keep`. */
export function cutArguments(text: string, keep: number): string {
  if (typeof tryParse(text) !== "object") return cutMiddle(text, keep);
  // Only strings are rewritten: writing the whole value again would round its long numbers.
  let cut = "";
  let copied = 0;
  let start = -1;
  for (const { 0: token, index } of text.matchAll(/\\.|"(?:\s*:)?/g)) {
    if (token.startsWith("\\")) continue;
    if (start < 0) {
      start = index;
      continue;
    }
    const isKey = token.endsWith(":");
    if (!isKey && index - start > Math.max(keep, SHORT_ARGUMENT)) {
      cut += text.slice(copied, start) + JSON.stringify(cutMiddle(JSON.parse(text.slice(start, index + 1)), keep));
      copied = index + 1;
    }
    start = -1;
  }
  return cut + text.slice(copied);
}
