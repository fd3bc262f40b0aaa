import { asObject, asString, isObject, type JsonObject } from "../../transcript/json.js";
import { objectsIn } from "../content.js";
import type { LogReader } from "../log-reader.js";
import { replayEdits } from "./gemini-cli-replay.js";

type Content = { role: "user" | "model"; parts: JsonObject[] };

/** Google's documented stand-in for a call whose signature is not at hand. */
const NO_SIGNATURE = "skip_thought_signature_validator";
const COMMAND = /^(\?|\/[\w:-]+(\s|$))/;

/** Gemini CLI logs a response together with its calls and their results. */
export const geminiCli: LogReader = {
  source: "gemini-cli",
  format: "gemini",

  recognizes: (record) =>
    ("sessionId" in record && "projectHash" in record) ||
    isResponse(record) ||
    objectsIn(record.messages).some(isResponse),

  read(records) {
    const messages = replayEdits(records).filter((message) => message.type === "user" || isResponse(message));
    const contents = messages.flatMap((message, index) => toContents(message, messages[index + 1] ?? {}));
    return {
      messages: markCurrentCalls(joinModelTurns(contents)),
      fields: { model: asString(messages.findLast(({ model }) => model)?.model) },
    };
  },
};

const isResponse = ({ type, role }: JsonObject): boolean => type === "gemini" && role === undefined;
const isCall = (part: JsonObject): boolean => isObject(part.functionCall);
const isResult = (part: JsonObject): boolean => isObject(part.functionResponse);
const resultId = (part: JsonObject): unknown => asObject(part.functionResponse).id;

/** Content is a string, a part or a list of either. Empty text and thought summaries stay only when signed. */
function partsOf(content: unknown): JsonObject[] {
  return [content]
    .flat()
    .map((part) => (typeof part === "string" ? { text: part } : asObject(part)))
    .filter((part) => part.thoughtSignature || (!part.thought && part.text !== "" && Object.keys(part).length > 0));
}

function toContents(message: JsonObject, next: JsonObject): Content[] {
  const parts = partsOf(message.content);
  if (message.type === "user") {
    // A prompt may start with a slash too, but only a prompt gets a response.
    const isCommand = COMMAND.test(asString(parts[0]?.text)) && !isResponse(next);
    return isCommand ? [] : [{ role: "user", parts }];
  }

  const toolCalls = objectsIn(message.toolCalls);
  const calls = toolCalls.map(({ id, name, args }) => ({ functionCall: { id, name, args: asObject(args) } }));
  // Newer logs also hold the calls in the content, and the results in a user message of their own.
  return [
    { role: "model", parts: parts.some(isCall) ? parts : [...parts, ...calls] },
    { role: "user", parts: partsOf(next.content).some(isResult) ? [] : resultParts(toolCalls) },
  ];
}

/** One response for each call that has one, in the calls' order, and then any media that came with them. */
function resultParts(toolCalls: JsonObject[]): JsonObject[] {
  const responses: JsonObject[] = [];
  const media: JsonObject[] = [];
  for (const { id, name, result } of toolCalls) {
    if (result === undefined || result === null) continue;
    const parts = partsOf(result);
    const logged = parts.filter(isResult);
    const output = parts.map(({ text }) => asString(text)).join("");
    const own = logged.find((part) => resultId(part) === id) ?? logged[0];
    responses.push(own ?? { functionResponse: { id, name, response: { output } } });
    // A result may repeat its whole turn, whose media then count once, with the first call.
    if (own !== logged[0]) continue;
    for (const part of parts) if (!isResult(part) && (own || part.text === undefined)) media.push(part);
  }
  return [...responses, ...media];
}

/** A call may not follow another model turn, yet text and calls are sometimes logged apart. */
function joinModelTurns(contents: Content[]): Content[] {
  const joined: Content[] = [];
  for (const content of contents) {
    const last = joined.at(-1);
    if (last?.role === "model" && content.role === "model") for (const part of content.parts) last.parts.push(part);
    else if (content.parts.length > 0) joined.push(content);
  }
  return joined;
}

/** Gemini 3 wants a signature on the first call of each step since the last prompt, and most logs have none. */
function markCurrentCalls(contents: Content[]): Content[] {
  const lastPrompt = contents.findLastIndex(({ role, parts }) => role === "user" && !parts.some(isResult));
  return contents.map(({ role, parts }, index) => {
    const first = index > lastPrompt ? parts.find(isCall) : undefined;
    return { role, parts: parts.map((part) => (part === first ? { thoughtSignature: NO_SIGNATURE, ...part } : part)) };
  });
}
