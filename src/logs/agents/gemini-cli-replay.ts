import { asArray, isObject, type JsonObject } from "../../transcript/json.js";
import { objectsIn } from "../content.js";

/** Gemini CLI's JSON Lines are edits to a list of messages. Its older single document is the first such edit. */
export function replayEdits(records: JsonObject[]): JsonObject[] {
  const list = new MessageList();
  for (const record of records) {
    const { messages } = isObject(record.$set) ? record.$set : record;
    if (Array.isArray(messages)) list.replaceAll(objectsIn(messages));
    else if (typeof record.$rewindTo === "string") list.rewindTo(record.$rewindTo);
    else if (isObject(record.$patch)) applyPatch(list, record.$patch);
    else if (typeof record.type === "string") list.put(record);
  }
  return list.toArray();
}

function applyPatch(list: MessageList, patch: JsonObject): void {
  for (const { id, content, toolCalls } of [patch, ...objectsIn(patch.updates)]) {
    const message = list.get(id);
    if (!message) continue;
    const changes = new Map(objectsIn(toolCalls).map((call) => [call.id, call]));
    const calls = objectsIn(message.toolCalls).map((call) => ({ ...call, ...changes.get(call.id) }));
    list.put({ ...message, content: content ?? message.content, toolCalls: calls });
  }
  for (const id of asArray(patch.removeIds)) list.remove(id);
  for (const id of asArray(patch.orderIds)) {
    const message = list.remove(id);
    if (message) list.put(message);
  }
}

/** Messages in order and by id. A removal leaves a hole, so that no edit has to walk the list. */
class MessageList {
  #slots: (JsonObject | undefined)[] = [];
  #positions = new Map<unknown, number>();

  get(id: unknown): JsonObject | undefined {
    return this.#slots[this.#positions.get(id) ?? -1];
  }

  /** A message is written again, under its id, each time it grows. */
  put(message: JsonObject): void {
    const position = this.#positions.get(message.id) ?? this.#slots.length;
    if (message.id !== undefined) this.#positions.set(message.id, position);
    this.#slots[position] = message;
  }

  remove(id: unknown): JsonObject | undefined {
    const message = this.get(id);
    const position = this.#positions.get(id);
    if (position !== undefined) this.#slots[position] = undefined;
    this.#positions.delete(id);
    return message;
  }

  /** Drops the message and all later ones; for an unknown id, everything, as Gemini CLI does. */
  rewindTo(id: unknown): void {
    for (const message of this.#slots.splice(this.#positions.get(id) ?? 0)) this.#positions.delete(message?.id);
  }

  replaceAll(messages: JsonObject[]): void {
    this.#slots = [];
    this.#positions.clear();
    for (const message of messages) this.put(message);
  }

  toArray(): JsonObject[] {
    return this.#slots.filter(isObject);
  }
}
