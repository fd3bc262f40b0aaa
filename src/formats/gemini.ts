import { asArray, asNumber, asObject, asString, isObject, type JsonObject, type Path } from "../transcript/json.js";
import { measureMedia } from "../transcript/media.js";
import type { Part } from "../transcript/message.js";
import { argumentsSlot, blank, json, message, opaque, readContent, text, textsIn, unlessBlank } from "./blocks.js";
import type { Format } from "./format.js";

export const gemini: Format = {
  name: "gemini",
  listKey: "contents",
  rules: { resultsFollow: "in-one-message", callsFollowInput: true },
  owns: (raw) => Array.isArray(raw.parts),

  // The SDK also takes one turn, or just the parts of one.
  expand(contents) {
    const items = isObject(contents) ? [contents] : asArray(contents);
    if (items.length === 0) return undefined;
    if (items.some(isTurn)) return items;
    return [{ role: "user", parts: items.map((part) => (typeof part === "string" ? { text: part } : part)) }];
  },

  read: (raw) =>
    isTurn(raw)
      ? message(raw.role ?? "user", unlessBlank(readContent(raw.parts, ["parts"], readPart)))
      : message(undefined, []),

  preamble(body) {
    // The SDK nests under `config` what the REST body has at the top.
    const settings = { ...asObject(body.config), ...body };
    const generation = asObject(field(body, "generationConfig") ?? body.config);
    return {
      system: textsIn(field(settings, "systemInstruction")),
      schemas: [settings.tools, field(generation, "responseSchema"), field(generation, "responseJsonSchema")],
    };
  },

  maxOutput: (body) => field(asObject(field(body, "generationConfig") ?? body.config), "maxOutputTokens"),
  userMessage: (text) => ({ role: "user", parts: [{ text }] }),
  join: (first, second) => ({ ...first, ...second, parts: [...asArray(first.parts), ...asArray(second.parts)] }),

  missingResult({ name }, callBlock, error) {
    const { id } = asObject(field(callBlock, "functionCall"));
    return { functionResponse: { ...(id ? { id } : {}), name, response: { error } } };
  },

  resultMessages: (parts) => [{ role: "user", parts }],

  usage(response) {
    const count = (name: string) => asNumber(field(asObject(field(response, "usageMetadata")), `${name}TokenCount`));
    const output = (count("candidates") ?? 0) + (count("thoughts") ?? 0);
    return { prompt: count("prompt"), cacheRead: count("cachedContent"), output: output || undefined };
  },
};

const isTurn = (value: unknown): boolean => isObject(value) && ("parts" in value || "role" in value);

/** The API takes every field in camel case or in snake case. */
const keyOf = (object: JsonObject, name: string): string =>
  name in object ? name : name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
const field = (object: JsonObject, name: string): unknown => object[keyOf(object, name)];

function readPart(part: JsonObject, block: Path): Part | Part[] {
  const sealed = asString(field(part, "thoughtSignature")).length;
  const content = readData(part, block);
  if (sealed === 0) return content;
  const reasoning: Part = { kind: "reasoning", text: "", sealed, bound: false, block };
  if (content.kind === "call") return [reasoning, { ...content, signed: true, slot: undefined }];
  return [reasoning, content.kind === "text" || content.kind === "media" ? { ...content, slot: undefined } : content];
}

function readData(part: JsonObject, block: Path): Part {
  const call = field(part, "functionCall");
  if (isObject(call)) {
    const slot = argumentsSlot(call.args, [...block, keyOf(part, "functionCall"), "args"]);
    return { kind: "call", id: idOf(call), name: asString(call.name), text: json(call.args), slot, block };
  }
  const response = field(part, "functionResponse");
  if (isObject(response)) {
    const path = [...block, keyOf(part, "functionResponse")];
    const media = readContent(response.parts, [...path, "parts"], (item, at) => {
      // A response's own parts may only be media, so nothing can stand in for one that is removed.
      const read = readData(item, at);
      return read.kind === "media" ? { ...read, slot: { path: at, encode: () => undefined } } : read;
    });
    const output = asObject(response.response);
    const content = [readOutput(output, [...path, "response"]), ...media];
    return { kind: "result", id: idOf(response), content, failed: "error" in output, block };
  }
  const data = field(part, "inlineData") ?? field(part, "fileData");
  if (isObject(data)) {
    const media = measureMedia(data.data, asString(field(data, "mimeType")));
    const detail = asString(asObject(field(part, "mediaResolution")).level);
    return { ...media, detail, block, slot: { path: block, encode: (text) => ({ text }) } };
  }
  if (typeof part.text !== "string") return Object.keys(part).length > 0 ? opaque(part, block) : blank(block);
  if (part.thought) return { kind: "reasoning", text: part.text, sealed: 0, bound: false, block };
  return text(part.text, block, [...block, "text"]);
}

const idOf = ({ id, name }: JsonObject): string => asString(id) || asString(name);

function readOutput(output: JsonObject, path: Path): Part {
  const [key, ...others] = Object.keys(output);
  if (key && others.length === 0 && typeof output[key] === "string") return text(output[key], path, [...path, key]);
  return { kind: "text", text: json(output), block: path, slot: { path, encode: (cut) => ({ output: cut }) } };
}
