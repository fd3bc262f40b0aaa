import { asNumber, type JsonObject } from "../transcript/json.js";

/** Between a framework's messages and a format that keepfold reads. */
export interface Dialect<Own> {
  /** Gives only what the model reads, so that a history is still known after a framework has stored and loaded it. */
  toWire(message: Own): JsonObject;
  /** For a message that keepfold has altered, or made with no `original`. */
  fromWire(wire: JsonObject, original: Own | undefined): Own | Own[];
}

/** A history in wire form, and the way back. Messages that come back unchanged are the framework's own objects. */
export function translate<Own>(messages: readonly Own[], { toWire, fromWire }: Dialect<Own>) {
  // The number survives an edit, which copies the message.
  const wires = messages.map((message, at): JsonObject => ({ ...toWire(message), at }));
  const restore = (sent: readonly JsonObject[]): Own[] =>
    sent.flatMap((wire) => {
      const at = asNumber(wire.at) ?? -1;
      return wire === wires[at] ? [messages[at] as Own] : fromWire(wire, messages[at]);
    });
  return { wires, restore };
}
