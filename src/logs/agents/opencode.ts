import { asObject, asString, isObject, type JsonObject } from "../../transcript/json.js";
import { isBlankText, objectsIn, textBlock } from "../content.js";
import type { LogReader } from "../log-reader.js";

interface Entry {
  info: JsonObject;
  parts: JsonObject[];
}

/** opencode exports messages made of parts, and itself sends them through the AI SDK. */
export const opencode: LogReader = {
  source: "opencode",
  format: "ai-sdk",

  recognizes: (record) => isEntry(record) || isExport(record),

  read(records) {
    const session = records.find(isExport);
    const logged = (session ? objectsIn(session.messages) : records).map(toEntry);
    const entries = afterCompaction(beforeRevert(logged, asObject(asObject(session?.info).revert)));
    const current = logged.map(modelOf).findLast(({ modelID }) => modelID) ?? {};

    const messages = entries.flatMap((entry) => {
      if (entry.info.role === "user") return message("user", entry.parts.flatMap(userPart));
      const { providerID, modelID } = modelOf(entry);
      const isSameModel = providerID === current.providerID && modelID === current.modelID;
      return isResent(entry) ? stepsOf(entry).flatMap((step) => stepMessages(step, isSameModel)) : [];
    });
    return { messages, fields: { model: asString(current.modelID) } };
  },
};

const isEntry = ({ info, parts }: JsonObject): boolean => "role" in asObject(info) && Array.isArray(parts);
const isExport = ({ info, messages }: JsonObject): boolean =>
  isObject(info) && Array.isArray(messages) && objectsIn(messages).every(isEntry);

const toEntry = ({ info, parts }: JsonObject): Entry => ({ info: asObject(info), parts: objectsIn(parts) });
const modelOf = ({ info }: Entry): JsonObject => (isObject(info.model) ? info.model : info);
const compactionOf = ({ parts }: Entry): JsonObject | undefined => parts.find(({ type }) => type === "compaction");
const message = (role: string, content: JsonObject[]): JsonObject[] => (content.length > 0 ? [{ role, content }] : []);

/** Undone messages stay in the session until the next prompt. */
function beforeRevert(entries: Entry[], { messageID, partID }: JsonObject): Entry[] {
  const position = entries.findIndex(({ info }) => messageID !== undefined && info.id === messageID);
  const entry = entries[position];
  if (!entry) return entries;
  const keptParts = partID === undefined ? 0 : entry.parts.findIndex(({ id }) => id === partID);
  return [...entries.slice(0, position), { ...entry, parts: entry.parts.slice(0, Math.max(0, keptParts)) }];
}

/** A compaction is a user message that asks for a summary, and counts once the summary is complete. */
function afterCompaction(entries: Entry[]): Entry[] {
  const isOrdinary = (entry: Entry) => !compactionOf(entry) && entry.info.summary !== true;
  const summary = entries.findLast(({ info }) => info.summary === true && info.finish && !info.error);
  const position = entries.findIndex(({ info }) => info.id === summary?.info.parentID);
  const request = entries[position];
  if (!summary || !request) return entries.filter(isOrdinary);

  const tailId = compactionOf(request)?.tail_start_id;
  const tailStart = entries.findIndex(({ info }) => tailId !== undefined && info.id === tailId);
  return [request, summary, ...entries.slice(tailStart === -1 ? position : tailStart).filter(isOrdinary)];
}

/** A failed response is left out; one that the user stopped stays if it got beyond thinking. */
function isResent({ info, parts }: Entry): boolean {
  if (!info.error) return true;
  const wasStopped = asObject(info.error).name === "MessageAbortedError";
  return wasStopped && parts.some(({ type }) => type === "text" || type === "tool");
}

function userPart(part: JsonObject): JsonObject[] {
  switch (part.type) {
    case "text":
      return part.ignored || isBlankText(part) ? [] : [textBlock(asString(part.text))];
    case "compaction":
      return [textBlock("Summarize the conversation so far.")];
    case "subtask":
      return [textBlock(`The user started a sub-agent: ${asString(part.description)}`)];
    case "file":
      // Text files and folders are already there, as text parts.
      if (part.mime === "text/plain" || part.mime === "application/x-directory") return [];
      return [{ type: "file", mediaType: part.mime, data: part.url }];
    default:
      return [];
  }
}

/** One assistant message may hold several model responses. */
function stepsOf({ parts }: Entry): JsonObject[][] {
  const steps: JsonObject[][] = [[]];
  for (const part of parts) {
    if (part.type === "step-start") steps.push([]);
    else steps.at(-1)?.push(part);
  }
  return steps;
}

function stepMessages(parts: JsonObject[], isSameModel: boolean): JsonObject[] {
  const response: JsonObject[] = [];
  const results: JsonObject[] = [];
  for (const part of parts) {
    const { providerExecuted, ...metadata } = asObject(part.metadata);
    const providerOptions = isSameModel ? replayable(metadata) : undefined;
    const options = providerOptions && { providerOptions };

    if (part.type === "text" || part.type === "reasoning") {
      const text = asString(part.text);
      // A signature may ride on a part without text.
      if (text.trim() || options) response.push({ type: part.type, text, ...options });
    } else if (part.type === "tool") {
      const state = asObject(part.state);
      const call = { toolCallId: part.callID, toolName: part.tool };
      const hosted = providerExecuted ? { providerExecuted: true } : {};
      response.push({ type: "tool-call", ...call, input: asObject(state.input), ...hosted, ...options });
      const output = outputOf(state);
      if (output) (providerExecuted ? response : results).push({ type: "tool-result", ...call, output });
    }
  }
  return [...message("assistant", response), ...message("tool", results)];
}

/** Without encrypted content, an item id would be sent as a reference to an item that the provider never stored. */
function replayable(metadata: JsonObject): JsonObject | undefined {
  const providers = Object.entries(metadata).flatMap(([provider, value]) => {
    const { itemId: _id, reasoningEncryptedContent, ...rest } = asObject(value);
    const options = reasoningEncryptedContent ? asObject(value) : rest;
    return Object.keys(options).length > 0 ? [[provider, options] as const] : [];
  });
  return providers.length > 0 ? Object.fromEntries(providers) : undefined;
}

/** Undefined while the call is pending or running. */
function outputOf({ status, output, error, time, metadata, attachments }: JsonObject): JsonObject | undefined {
  if (status === "error") {
    const { interrupted, output: partial } = asObject(metadata);
    if (interrupted && typeof partial === "string") return { type: "text", value: partial };
    return { type: "error-text", value: asString(error) };
  }
  if (status !== "completed") return undefined;
  if (asObject(time).compacted) return { type: "text", value: "[Output cleared by opencode]" };

  const media = objectsIn(attachments).flatMap(mediaPart);
  if (media.length === 0) return { type: "text", value: asString(output) };
  return { type: "content", value: [textBlock(asString(output)), ...media].filter((part) => !isBlankText(part)) };
}

function mediaPart({ mime, url }: JsonObject): JsonObject[] {
  const address = asString(url);
  if (!address.startsWith("data:")) return [];
  const type = asString(mime).startsWith("image/") ? "image-data" : "file-data";
  return [{ type, mediaType: mime, data: address.slice(address.indexOf(",") + 1) }];
}
