import { asArray, asObject, asString, isObject, type JsonObject } from "../../transcript/json.js";
import { activeBranch } from "../active-branch.js";
import { type Turn, toAnthropicMessages } from "../anthropic-messages.js";
import { blocksOf } from "../content.js";
import type { LogReader, Warn } from "../log-reader.js";

/** Claude Code logs a tree of records, with one line for each block of a response. */
export const claudeCode: LogReader = {
  source: "claude-code",
  format: "anthropic",

  recognizes: (record) =>
    record.role === undefined &&
    (isMessage(record) || "parentUuid" in record || "leafUuid" in record || record.type === "file-history-snapshot"),

  read(log, warn) {
    const records = mainThread(log);
    const branch = liveBranch(records, warn);
    // Replies that the client writes itself name the model "<synthetic>".
    const model = branch.map(modelOf).findLast((name) => name !== "" && name !== "<synthetic>");
    return { messages: toAnthropicMessages(toTurns(branch, records)), fields: { model } };
  },
};

const isMessage = ({ type, message }: JsonObject): boolean =>
  (type === "user" || type === "assistant") && isObject(message);
const isBoundary = (record: JsonObject): boolean => record.subtype === "compact_boundary";
const modelOf = (record: JsonObject): string => asString(asObject(record.message).model);

/** The blocks that a record sends to the model: none for those that only feed the screen. */
function contentOf(record: JsonObject): JsonObject[] {
  if (record.isApiErrorMessage) return [];
  if (isMessage(record)) return blocksOf(asObject(record.message).content);
  if (record.subtype === "local_command") return blocksOf(record.content);
  // What the user types while the agent works is logged as an attachment.
  const attachment = asObject(record.attachment);
  return attachment.type === "queued_command" ? blocksOf(attachment.prompt) : [];
}

const resultsOf = (record: JsonObject): JsonObject[] => contentOf(record).filter(({ type }) => type === "tool_result");

/** The tree's records, each once. A sub-agent's own file is all sidechain, and that is then the thread. */
function mainThread(log: JsonObject[]): JsonObject[] {
  const linked = log.filter((record) => "uuid" in record || isMessage(record) || isBoundary(record));
  const main = linked.filter((record) => !record.isSidechain && !record.parent_tool_use_id);
  const thread = main.some(isMessage) ? main : linked;
  return [...new Map(thread.map((record) => [record.uuid ?? record, record])).values()];
}

function liveBranch(records: JsonObject[], warn: Warn): JsonObject[] {
  const newest = records.findLastIndex((record) => contentOf(record).length > 0);
  const tree = { ...relinkPreserved(records, newest), idKey: "uuid", parentKey: "parentUuid" };
  const branch = activeBranch(tree, warn);
  return branch.slice(branch.findLastIndex(isBoundary) + 1);
}

/** Records that outlive a compaction keep their old parents on disk. This hangs them below its anchor. */
function relinkPreserved(records: JsonObject[], leaf: number): { records: JsonObject[]; leaf: number } {
  const metadata = asObject(records.slice(0, leaf).findLast(isBoundary)?.compactMetadata);
  const list = asObject(metadata.preservedMessages);
  const segment = asObject(metadata.preservedSegment);
  const positions = new Map(records.map(({ uuid }, position) => [uuid, position]));
  const uuids = asArray(list.uuids).filter((uuid) => positions.has(uuid));

  const anchor = list.anchorUuid ?? segment.anchorUuid;
  const head = uuids[0] ?? segment.headUuid;
  const tail = uuids.at(-1) ?? segment.tailUuid;
  if (![anchor, head, tail].every((uuid) => uuid !== undefined && positions.has(uuid))) return { records, leaf };

  const parents = new Map(uuids.map((uuid, index) => [uuid, uuids[index - 1]])).set(head, anchor);
  return {
    records: records.map((record) => ({
      ...record,
      parentUuid: parents.get(record.uuid) ?? (record.parentUuid === anchor ? tail : record.parentUuid),
    })),
    leaf: records[leaf]?.uuid === anchor ? (positions.get(tail) ?? leaf) : leaf,
  };
}

/** Parallel calls fork the tree, so a branch may hold only some of a response's lines and results. */
function toTurns(branch: JsonObject[], records: JsonObject[]): Turn[] {
  const responses = groupResponses(records);
  const strayResults = new Map(records.flatMap(resultsOf).map((result) => [result.tool_use_id, result]));
  for (const result of branch.flatMap(resultsOf)) strayResults.delete(result.tool_use_id);

  const seen = new Set<JsonObject[]>();
  return branch.flatMap((record): Turn[] => {
    const lines = responses.get(record.uuid ?? record.message);
    if (!lines) return [{ role: "user", content: contentOf(record) }];
    if (seen.has(lines)) return [];
    seen.add(lines);

    const content = lines.flatMap(contentOf);
    const calls = content.filter(({ type }) => type === "tool_use");
    return [
      { role: "assistant", content },
      { role: "user", content: calls.map(({ id }) => strayResults.get(id)).filter(isObject) },
    ];
  });
}

/** For each assistant line, all the lines of its response. */
function groupResponses(records: JsonObject[]): Map<unknown, JsonObject[]> {
  const byLine = new Map<unknown, JsonObject[]>();
  const byMessageId = new Map<unknown, JsonObject[]>();
  for (const record of records) {
    if (record.type === "assistant") {
      const id = asObject(record.message).id ?? record;
      const lines = byMessageId.get(id) ?? [];
      lines.push(record);
      byMessageId.set(id, lines);
      byLine.set(record.uuid ?? record.message, lines);
    } else if (record.type === "user" && !record.isMeta && resultsOf(record).length === 0) {
      // A gateway may repeat message ids, but no response spans a prompt.
      byMessageId.clear();
    }
  }
  return byLine;
}
