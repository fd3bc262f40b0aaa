import { KeepfoldError } from "../error.js";
import { asObject, asString, isObject, type JsonObject } from "../transcript/json.js";
import { textOf } from "../transcript/message.js";
import { detectFormat, FORMATS } from "./detect.js";
import type { Format, FormatName } from "./format.js";

export const MAX_MESSAGES = 1_000_000;

/** A body or bare array, opened: its format, its history, and the way back to the shape it came in. */
export interface Envelope {
  readonly format: Format;
  /** Empty for a bare array. */
  readonly body: JsonObject;
  readonly list: readonly unknown[];
  readonly model: string | undefined;
  withList(list: JsonObject[]): unknown;
}

export function openEnvelope(input: unknown, formatName?: FormatName): Envelope {
  if (!isObject(input) && !Array.isArray(input)) {
    const got = input === null ? "null" : typeof input;
    throw new KeepfoldError("INVALID_INPUT", `expected a request body or a list of messages, got ${got}`);
  }
  const format = FORMATS.find(({ name }) => name === formatName) ?? detectFormat(input);
  if (!format) throw new KeepfoldError("INVALID_INPUT", "the body has no `messages`, `input` or `contents`");
  const body = asObject(input);
  const { listKey } = format;
  const history = Array.isArray(input) ? input : (format.expand?.(body[listKey]) ?? body[listKey]);
  const model = asString(body.model) || asString(asObject(body.model ?? body).modelId) || undefined;

  // Responses and Gemini's SDK take a lone prompt as a string.
  if (typeof history === "string" && listKey !== "messages") {
    const asText = (list: JsonObject[]) => textOf(list.flatMap((message) => format.read(message).parts));
    const list = [format.userMessage(history)];
    return { format, body, list, model, withList: (next) => ({ ...body, [listKey]: asText(next) }) };
  }
  if (!Array.isArray(history)) {
    throw new KeepfoldError("INVALID_INPUT", `\`${listKey}\` must be a list of messages in the ${format.name} format`);
  }
  if (history.length > MAX_MESSAGES) {
    throw new KeepfoldError("INPUT_TOO_LARGE", `${history.length} messages are more than the limit of ${MAX_MESSAGES}`);
  }
  const withList = (next: JsonObject[]) => (Array.isArray(input) ? next : { ...body, [listKey]: next });
  return { format, body, list: history, model, withList };
}
