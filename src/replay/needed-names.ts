import { baseName, namesIn } from "../digest/names.js";
import { tryParse } from "../transcript/json.js";
import { allParts, callsOf, type Message, type Part } from "../transcript/message.js";
import type { Recording } from "./session.js";

/** A file counts by its last part, since agents and notes alike write one path in several ways. */
const namesOf = (texts: readonly string[]) => new Set([...namesIn(texts.join("\n"))].map(baseName));

/** Without recursion, since arguments sent as a string may nest to any depth. */
function valuesIn(root: unknown): string[] {
  const queue = [root];
  for (const value of queue) if (value instanceof Object) for (const inner of Object.values(value)) queue.push(inner);
  return queue.flatMap((value) => (value instanceof Object ? [] : String(value)));
}

/** The keys of a call's arguments come from the tool's schema, not from memory. */
function textsOf(part: Part): string[] {
  if (part.kind === "call") return valuesIn(tryParse(part.text) ?? part.text);
  return "text" in part ? [part.text] : [];
}

const known = new WeakMap<Message, ReadonlySet<string>>();

function namesShownBy(message: Message): ReadonlySet<string> {
  const names = known.get(message) ?? namesOf(allParts(message).flatMap(textsOf));
  known.set(message, names);
  return names;
}

export const shows = (messages: readonly Message[], name: string): boolean =>
  messages.findLast((message) => namesShownBy(message).has(name)) !== undefined;

/** For each request, the names that its response put into tool calls and that only the history had shown. */
export function neededNames({ envelope, transcript, responses }: Recording): string[][] {
  const { format, lead, messages } = transcript;
  const { system, schemas } = format.preamble(envelope.body);
  const always = namesOf([...system, ...valuesIn(schemas), ...lead.flatMap(allParts).flatMap(textsOf)]);
  // An agent without tool calls writes its commands as text.
  const kind = messages.some((message) => callsOf(message).length > 0) ? "call" : "text";
  const seen = new Set<string>();
  return responses.map((start, index) => {
    for (const message of messages.slice(responses[index - 1] ?? 0, start)) {
      for (const name of namesShownBy(message)) seen.add(name);
    }
    const response = messages.slice(start, responses[index + 1]).filter(({ role }) => role === "assistant");
    const used = response.flatMap(({ parts }) => parts.filter((part) => part.kind === kind));
    return [...namesOf(used.flatMap(textsOf))].filter((name) => seen.has(name) && !always.has(name));
  });
}
