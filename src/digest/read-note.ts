import { segmentsOf } from "../transcript/client-text.js";
import { type Message, newestCompaction, type TextPart } from "../transcript/message.js";
import { type Entry, isVerbatim, type Piece, VOICES, type Voice } from "./digest.js";
import { SUMMARY_KEY } from "./model-summary.js";
import { readNames } from "./name-list.js";
import { type NameTally, namesIn, TIE } from "./names.js";
import { CLOSE, LABELS, OPEN, RECALL_LINE, REPLIED } from "./note-syntax.js";
import { agentPieces, documentPieces, userPieces } from "./prose.js";

const HEADING = /^\[([^\],]+)((?:, [a-z ]+)*)(?:, #\d+[a-z]{4})?(?:, (\d+) lines)?\] /;
const SOURCE = /\(#\d+[a-z]{4}\) /g;
// Longest label first, since "user via" starts with "user".
const BY_LABEL = VOICES.toSorted((a, b) => LABELS[b].length - LABELS[a].length);

/**
 * Where a note can be: at the start of the first user message, or of the first after a provider's compaction.
 * Anywhere else its markers are just text.
 */
export function notePositions(messages: readonly Message[]): number[] {
  const compaction = newestCompaction(messages);
  const firstFrom = (start: number) => messages.findIndex(({ role }, at) => at >= start && role !== "system");
  return [...new Set([firstFrom(0), firstFrom(compaction + 1)])].filter((at) => {
    const { role, parts: [first] = [] } = messages[at] ?? {};
    return role === "user" && first?.kind === "text" && first.text.startsWith(`${OPEN}\n`);
  });
}

/** Reads the notes among the folded messages back into entries, and gives the messages without them. */
export function takeEarlierNotes(given: readonly Message[], folded: ReadonlySet<number>, tally: NameTally) {
  let messages = given;
  let noted: Entry[] = [];
  for (const at of notePositions(given).filter((position) => folded.has(position))) {
    const message = given[at] as Message;
    const [first, ...others] = message.parts as [TextPart];
    const note = parseNote(first.text);
    if (!note) continue;
    for (const [label, body] of note.listing) readNames(label, body, at, tally);
    for (const { voice, text } of note.entries) {
      if (voice !== "pin") tally.add(namesIn(text), { at, use: "assistant", home: "discussed", tie: TIE.mention });
    }
    noted = noted.concat(note.entries.map((entry, index) => toEntry(entry, at - 1 + index / note.entries.length)));
    messages = messages.with(at, { ...message, parts: [{ ...first, text: note.rest }, ...others] });
  }
  return { messages, noted };
}

interface Parsed {
  readonly voice: Voice;
  readonly label: string;
  readonly text: string;
  readonly replied: boolean;
}

export function parseNote(text: string): { entries: Parsed[]; listing: Map<string, string>; rest: string } | undefined {
  const lines = text.split("\n");
  const isCited = lines.slice(0, 4).includes(RECALL_LINE);
  const entries: Parsed[] = [];
  const listing = new Map<string, string>();
  for (let at = 1; at < lines.length; at++) {
    const line = lines[at] ?? "";
    if (line === CLOSE) return { entries, listing, rest: lines.slice(at + 1).join("\n") };
    const [heading, name = "", remarks = "", count = "1"] = HEADING.exec(line) ?? [];
    if (!heading) continue;
    const voice = BY_LABEL.find((each) => name.startsWith(LABELS[each]));
    const end = at + Math.max(1, Number(count));
    const body = lines.slice(at, end).join("\n").slice(heading.length);
    if (voice)
      entries.push({
        voice,
        label: name.slice(LABELS[voice].length + 1),
        // The references are those of the history that the note was written for.
        text: isCited && !isVerbatim(voice) ? body.replace(SOURCE, "") : body,
        replied: remarks.includes(REPLIED),
      });
    else listing.set(name, body);
    at = end - 1;
  }
  return undefined;
}

/** What a note held was chosen once already, so it starts from a better rank than fresh text of its kind. */
const SPLIT: Record<Voice, (text: string) => Piece[]> = {
  pin: (text) => [{ text, weight: 0 }],
  standing: (text) => documentPieces(text, 6),
  summary: (text) => documentPieces(text, 4),
  user: userPieces,
  answer: userPieces,
  skill: (text) => documentPieces(text, 2.4),
  assistant: (text) => agentPieces(text, { closesTurn: true }),
  reasoning: (text) => documentPieces(text, 2.8),
  plan: (text) => documentPieces(text, 5),
  tool: (text) => documentPieces(text, 2.6),
};

function toEntry({ voice, label, text, replied }: Parsed, at: number): Entry {
  const [segment] = voice === "standing" ? segmentsOf(text) : [];
  const fixedKey = voice === "summary" ? SUMMARY_KEY : voice === "plan" && !label ? "to-do list" : undefined;
  const key = segment?.origin === "standing" ? segment.key : fixedKey;
  return { at, voice, label: label || undefined, key, closed: replied, pieces: SPLIT[voice](text) };
}
