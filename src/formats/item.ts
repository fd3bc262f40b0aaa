import { isObject, type JsonObject } from "../transcript/json.js";
import type { Message } from "../transcript/message.js";
import { applyEdits, type Edit } from "./edit.js";
import type { Format } from "./format.js";

/** A message on its way out: its wire form, its reading, and the messages of the record that it comes from. */
export interface Item {
  readonly raw: JsonObject;
  readonly message: Message;
  readonly sources: readonly number[];
}

export const itemOf = (format: Format, raw: JsonObject, sources: readonly number[] = []): Item => ({
  raw,
  message: format.read(raw),
  sources,
});

/** The edited item, or nothing where the edits leave it empty. */
export function editItem(format: Format, item: Item, edits: readonly Edit[]): Item[] {
  if (edits.length === 0) return [item];
  const raw = applyEdits(item.raw, edits);
  const edited = isObject(raw) ? itemOf(format, raw, item.sources) : undefined;
  return edited && edited.message.parts.length > 0 ? [edited] : [];
}

export const joinItems = (format: Format, first: Item, second: Item): Item =>
  itemOf(format, format.join(first.raw, second.raw), [...first.sources, ...second.sources]);
