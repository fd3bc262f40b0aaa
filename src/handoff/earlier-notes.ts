import { EMPTY_DIGEST } from "../digest/digest.js";
import { listNames, readNames } from "../digest/name-list.js";
import { NameTally } from "../digest/names.js";
import { CLOSE, heading, lineOf, OPEN, REPLIED } from "../digest/note-syntax.js";
import { notePositions, parseNote } from "../digest/read-note.js";
import { redactSecrets } from "../digest/secrets.js";
import type { Message, Part } from "../transcript/message.js";
import { plainText, takeOpeningMessage } from "./opening-message.js";
import { textPart, usersWords } from "./spoken.js";

type Note = NonNullable<ReturnType<typeof parseNote>>;

/** The label of a summary that the caller wrote for an earlier capsule. */
export const CALLER = "caller";

/**
 * Takes out what stands for earlier conversations, a capsule's opening message or a fold's note, and makes one note
 * of it, which the digest reads back.
 */
export function takeEarlier(messages: readonly Message[]): { note: Message[]; messages: Message[] } {
  const lines: string[][] = [];
  const folded = notePositions(messages);
  const firstReply = messages.findIndex(({ role }) => role === "assistant" || role === "tool");

  const rest = messages.map((message, at) => {
    // Later on, its markers are just text.
    const isOpening = message.role === "user" && !message.foreign && (firstReply < 0 || at < firstReply);
    const parts = message.parts.map((part, index): Part => {
      if (part.kind !== "text") return part;
      const note = index === 0 && folded.includes(at) ? parseNote(part.text) : undefined;
      if (note) lines.push(spokenLines(note));
      const text = note?.rest ?? part.text;
      const opening = isOpening ? takeOpeningMessage(text) : undefined;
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
  if (!note) return [entryLine({ voice: "summary", label: CALLER, text, replied: false })];
  if (author !== "ENGINE") return spokenLines(note);
  return [...note.entries.map(entryLine), ...Array.from(note.listing, ([label, body]) => heading(label, body))];
}

const entryLine = ({ text, replied, ...entry }: Note["entries"][number]): string =>
  lineOf(entry, redactSecrets(plainText(text)), replied ? [REPLIED] : []);

/** An ordinary note quotes reasoning and output. Of its names, only what the agent changed is surely not from them. */
function spokenLines({ entries, listing }: Note): string[] {
  const spoken = entries.flatMap((entry) => {
    if (entry.voice === "user" || entry.voice === "summary")
      return { ...entry, text: usersWords(entry.text).join("\n") };
    return ["pin", "assistant", "plan"].includes(entry.voice) ? entry : [];
  });
  const tally = new NameTally(EMPTY_DIGEST, 0);
  readNames("files", listing.get("files") ?? "", 0, tally);
  const changed = tally.best().filter((name) => name.changed);
  return [...spoken.map(entryLine), ...listNames(changed, "", Number.MAX_SAFE_INTEGER, () => 1)];
}
