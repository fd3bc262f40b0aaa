import { isObject, tryParse } from "../transcript/json.js";
import type { Part, ResultPart } from "../transcript/message.js";
import { FAILURE } from "./cues.js";
import { isSecretName, REDACTED } from "./secrets.js";

// Takes off the wrapping that clients and tools put around what was said or printed.

const CLIENT_COMMAND =
  /<command-name>(\S{1,100})<\/command-name>(?:\s{0,40}<command-message>[^<]{0,200}<\/command-message>)?(?:\s{0,40}<command-args>([^<]*)<\/command-args>)?/g;
const HOUSEKEEPING = /^\/(?:exit|quit|clear|model|compact|resume|status|context|cost|login|config|help)$/;

/** Turns a client's markup for slash commands back into what the user typed. */
export const tidyUserText = (text: string): string =>
  text
    .replace(CLIENT_COMMAND, (_, name, args = "") => (HOUSEKEEPING.test(name) ? "" : `${name} ${args}`))
    .replace(/^\[Request interrupted by user[^\]]{0,20}\]$|<bash-stderr><\/bash-stderr>/g, "")
    .trim();

export const isSlashCommand = (text: string): boolean =>
  text.startsWith("<command-name>") && /^\/\S+(?: .*)?$/.test(tidyUserText(text));

const SHELL_HEADER =
  /^(?:Command: .*\n)?(?:(?:Chunk ID|Wall time|Original token count): .*\n|(?:Process exited with code|Exit code:) 0\n|Output:\n)+/;
const SHELL_TAGS = /<returncode>0<\/returncode>\n?|<\/?output>\n?/g;

const isJson = (text: string) => /^\s*(?:\[\s*)?\{\s*\\?"/.test(text);

/** Quotes, escapes and indents are a third of JSON's tokens. */
export const loosenJson = (json: string): string =>
  json
    .replace(/\\{1,4}u([\da-f]{4})/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)))
    .replace(/\\{0,7}"|(?<=[{[])\s+/g, "")
    .replace(/(?:\\{1,4}[nrt]|\s){2,}|\\{1,4}[nrt]/g, " ")
    .replace(/\|(?: ?\|)+/g, "|");

export const tidyOutput = (text: string): string =>
  isJson(text) ? loosenJson(text) : text.replace(SHELL_HEADER, "").replace(SHELL_TAGS, "");

export function stringsIn(value: unknown, depth = 0): string[] {
  if (typeof value === "string") return [value];
  if (typeof value !== "object" || value === null || depth > 20) return [];
  // Apart from its key, a secret could no longer be told.
  return Object.entries(value).flatMap(([key, item]) => (isSecretName(key) ? REDACTED : stringsIn(item, depth + 1)));
}

export function outputOf({ content }: ResultPart): string {
  const texts = content.map((part) => {
    if (part.kind === "media") return `(${part.medium})`;
    if (part.kind !== "text" && part.kind !== "opaque") return "";
    // Output that is merely wrapped in JSON reads better, and costs less, without the escapes.
    const wrapped = /^\{\s*"(?:output|stdout)":\s*"/.test(part.text) ? tryParse(part.text) : undefined;
    if (!isObject(wrapped)) return part.text;
    const [[, printed] = [], ...others] = Object.entries(wrapped);
    const told = others.filter(([key, value]) => value !== null && value !== "" && !(value === 0 && /code/i.test(key)));
    return told.length > 0 ? `${printed}\n${JSON.stringify(Object.fromEntries(told))}` : String(printed);
  });
  return texts.join("\n");
}

const ERROR_FIRST =
  /^\s{0,8}(?:\{\s*"error":\s*["{]|<tool_use_error>|(?:\w*Error|ERROR|error|Failed|apply_patch verification failed)\b[: ])/;

/** Not every format has a flag for a call that failed. */
export const hasFailed = ({ failed, content: [first] }: ResultPart): boolean =>
  failed === true || (first?.kind === "text" && ERROR_FIRST.test(first.text));

export const tellsOfFailure = (part: Part): boolean =>
  part.kind === "result"
    ? part.failed === true || part.content.some(tellsOfFailure)
    : part.kind === "text" && FAILURE.test(part.text.slice(0, 300));
