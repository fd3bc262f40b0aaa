import { systemKeyOf } from "../transcript/client-text.js";
import { type Message, means } from "../transcript/message.js";

/** The system messages inside a history whose every part a later one repeats or replaces. */
export function supersededSystem(messages: readonly Message[]): Set<number> {
  const superseded = new Set<number>();
  const later = new Set<string>();
  for (let at = messages.length - 1; at >= 0; at--) {
    const { role, parts } = messages[at] as Message;
    if (role !== "system") continue;
    const keys = parts.map((part) => {
      if (part.kind === "text") return `text ${systemKeyOf(part.text)}`;
      return means(part, "compaction") ? "compaction" : undefined;
    });
    if (keys.every((key) => key !== undefined && later.has(key))) superseded.add(at);
    for (const key of keys) if (key !== undefined) later.add(key);
  }
  return superseded;
}
