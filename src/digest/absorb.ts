import { endOf, type Frame } from "../transcript/frames.js";
import { type Digest, type Entry, GAP, type Piece } from "./digest.js";
import { essentialsOf } from "./essentials.js";
import { extract, type Source } from "./extract.js";
import { NameTally } from "./names.js";
import { rank } from "./rank.js";
import { takeEarlierNotes } from "./read-note.js";

/** Adds frames to a digest, and keeps the best `capacity` characters of it. */
export function absorb(earlier: Digest, frames: readonly Frame[], source: Source): Digest {
  const last = frames.at(-1);
  if (!last) return earlier;
  const now = Math.max(earlier.now, endOf(last));
  const tally = new NameTally(earlier, now);
  const folded = new Set(frames.flatMap(({ members }) => members));
  const { messages, noted } = takeEarlierNotes(source.messages, folded, tally);
  const found = extract(frames, { ...source, messages }, tally);
  const entries = supersede([...earlier.entries, ...noted, ...found].sort((a, b) => a.at - b.at));
  return prune({ now, entries: markReplied(entries), names: tally.best() }, source.capacity);
}

/** Keeps only the newest version of each instruction, list and to-do item. */
function supersede(entries: readonly Entry[]): Entry[] {
  const kept = new Map<unknown, Entry>();
  for (const entry of entries) {
    const replaces = entry.key && (entry.voice !== "tool" || entry.key.startsWith("instructions "));
    const key = replaces ? entry.key : entry;
    const older = kept.get(key);
    kept.delete(key);
    // An update to a to-do item may give just its new status.
    const pieces = entry.pieces.length > 0 ? entry.pieces : (older?.pieces ?? []);
    if (pieces.length > 0) kept.set(key, older ? { ...entry, label: entry.label ?? older.label, pieces } : entry);
  }
  return [...kept.values()];
}

/** A request must not read as open merely because the note had no room for the reply. */
function markReplied(entries: readonly Entry[]): Entry[] {
  const lastReply = entries.findLastIndex(({ voice, closed }) => voice === "assistant" && closed);
  return entries.map((entry, index) =>
    entry.voice === "user" && index < lastReply ? { ...entry, closed: true } : entry,
  );
}

const PIECE_OVERHEAD = 20;
/** Standing instructions that do not fit keep their two ends, but there may be any number of them. */
const MOST_CUT_INSTRUCTIONS = 100;

function prune(digest: Digest, capacity: number): Digest {
  const kept = new Set<Piece>();
  const lengthOf = (pieces: readonly Piece[]) => pieces.reduce((sum, { text }) => sum + text.length, 0);
  let spare = capacity;
  let cutInstructions = 0;
  for (const { voice, pieces } of essentialsOf(digest, Number.NEGATIVE_INFINITY).all) {
    const whole = lengthOf(pieces) <= spare;
    if (!whole && voice === "standing" && ++cutInstructions > MOST_CUT_INSTRUCTIONS) continue;
    for (const piece of whole ? pieces : [...pieces.slice(0, 1), ...pieces.slice(-1)]) kept.add(piece);
    if (whole) spare -= lengthOf(pieces);
  }
  spare = capacity;
  for (const { piece } of rank(digest)) {
    spare -= piece.text.length + PIECE_OVERHEAD;
    if (spare < 0) break;
    kept.add(piece);
  }
  const entries = digest.entries.flatMap((entry) => {
    if (entry.voice === "pin") return entry;
    if (!entry.pieces.some((piece) => kept.has(piece) && piece.text)) return [];
    const pieces = entry.pieces.map((piece, index) =>
      kept.has(piece) || (index === 0 && piece.weight > 0) ? piece : GAP,
    );
    return { ...entry, pieces: pieces.filter((piece, index) => piece.text || pieces[index - 1]?.text !== "") };
  });
  return { ...digest, entries };
}
