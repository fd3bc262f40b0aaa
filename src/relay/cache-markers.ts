import { applyEdits } from "../formats/edit.js";
import { asArray, asObject, asString, type JsonObject } from "../transcript/json.js";

const MOST_MARKERS = 4;

const markersIn = (blocks: unknown): unknown[] =>
  asArray(blocks)
    .map(asObject)
    .flatMap((block) => [...markersIn(block.content), ...(block.cache_control ? [block.cache_control] : [])]);

const lastsAnHour = (marker: unknown) => asObject(marker).ttl === "1h";

/**
 * Anthropic caches only at markers, and looks back 20 blocks from each. With one on the note, a rewind or an edit in the
 * tail still finds the note cached, as does a client whose own marker was folded away. One that caches nothing gets none.
 */
export function markNote(folded: JsonObject, original: JsonObject, note: string): JsonObject {
  const messages = asArray(folded.messages).map(asObject);
  const isNote = (block: unknown) => asString(asObject(block).text).startsWith(note);
  const at = messages.findIndex(({ role }) => role === "user");
  const index = messages.slice(at, at + 3).findIndex(({ content }) => isNote(asArray(content)[0])) + at;
  if (!note || index < at) return folded;

  const before = [...markersIn(folded.tools), ...markersIn(folded.system), ...markersIn(messages.slice(0, index))];
  const after = [...markersIn(messages.slice(index)), ...(folded.cache_control ? [folded.cache_control] : [])];
  const count = before.length + after.length;
  if (count >= MOST_MARKERS || (count === 0 && markersIn(original.messages).length === 0)) return folded;
  // Markers that last an hour have to come before those that do not.
  const value = { type: "ephemeral", ...(after.some(lastsAnHour) && { ttl: "1h" }) };
  const [block] = asArray(messages[index]?.content);
  const edit = { path: ["messages", index, "content", 0], value: { ...asObject(block), cache_control: value } };
  return asObject(applyEdits(folded, [edit]));
}
