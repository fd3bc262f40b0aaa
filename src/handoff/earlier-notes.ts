import { EMPTY_DIGEST } from "../digest/digest.js";
import { listNames, readNames } from "../digest/name-list.js";
import { NameTally } from "../digest/names.js";
import { CLOSE, heading, lineOf, OPEN, REPLIED } from "../digest/note-syntax.js";
import { notePositions, parseNote } from "../digest/read-note.js";
import { redactSecrets } from "../digest/secrets.js";
import { asObject, asString, tryParse } from "../transcript/json.js";
import { callsOf, type Message, type Part } from "../transcript/message.js";
import { plainText, takeOpeningMessage } from "./opening-message.js";
import { textPart, usersWords, withoutReasoning } from "./spoken.js";

type Note = NonNullable<ReturnType<typeof parseNote>>;

/** The label of a summary that the caller wrote for an earlier capsule. */
export const CALLER = "caller";
/** A client's own preamble, or a greeting, may come before the opening message. */
const OPENING_MESSAGES = 6;

/**
 * Takes out what stands for earlier conversations, a capsule's opening message, a fold's note or a provider's summary,
 * and makes one note of it, which the digest reads back.
 */
export function takeEarlier(messages: readonly Message[]): { note: Message[]; messages: Message[] } {
  const lines: string[][] = [];
  const folded = notePositions(messages);
  const firstCall = messages.findIndex((message) => callsOf(message).length > 0);
  const start = Math.min(OPENING_MESSAGES, firstCall < 0 ? messages.length : firstCall);

  const rest = messages.map((message, at) => {
    // Later on, its markers are just text.
    const isOpening = message.role === "user" && !message.foreign && at < start;
    const parts = message.parts.map((part, index): Part => {
      const compaction = part.kind === "opaque" && part.meaning === "compaction" && tryParse(part.text);
      const summary = asString(asObject(compaction).content);
      if (summary) lines.push([summaryLine("provider", summary)]);
      if (part.kind !== "text") return part;
      const note = index === 0 && folded.includes(at) ? parseNote(part.text) : undefined;
      if (note) lines.push(spokenLines(note));
      const text = note?.rest ?? part.text;
      const isUsers = isOpening && usersWords(text, messages[at - 1]).some(takeOpeningMessage);
      const opening = isUsers ? takeOpeningMessage(text) : undefined;
      if (opening?.text) lines.push(summaryLines(opening));
      return { ...part, text: opening?.rest ?? text };
    });
    return { ...message, parts };
  });
  const note: Message = { role: "user", parts: [textPart([OPEN, ...lines.flat(), CLOSE].join("\n"))] };
  return { note: lines.length > 0 ? [note] : [], messages: rest };
}

function summaryLines({ author, text }: { author: string; text: string }): string[] {
  const note = text.startsWith(`${OPEN}\n`) ? parseNote(text) : undefined;
  if (!note) return [summaryLine(CALLER, text)];
  if (author !== "ENGINE") return spokenLines(note);
  return [...note.entries.map(entryLine), ...Array.from(note.listing, ([label, body]) => heading(label, body))];
}

const entryLine = ({ text, replied, ...entry }: Note["entries"][number]): string =>
  lineOf(entry, redactSecrets(plainText(text)), replied ? [REPLIED] : []);

const summaryLine = (label: string, text: string) => entryLine({ voice: "summary", label, text, replied: false });

/** An ordinary note quotes reasoning and output. Of its names, only what the agent changed is surely not from them. */
function spokenLines({ entries, listing }: Note): string[] {
  const spoken = entries.flatMap((entry) => {
    if (entry.voice === "user" || entry.voice === "summary")
      return { ...entry, text: usersWords(entry.text).join("\n") };
    if (entry.voice === "assistant") return { ...entry, text: withoutReasoning(entry.text) };
    return entry.voice === "pin" || entry.voice === "plan" ? entry : [];
  });
  const tally = new NameTally(EMPTY_DIGEST, 0);
  readNames("files", listing.get("files") ?? "", 0, tally);
  const changed = tally.best().filter((name) => name.changed);
  return [...spoken.map(entryLine), ...listNames(changed, "", Number.MAX_SAFE_INTEGER, () => 1)];
}
