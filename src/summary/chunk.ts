import { chunks } from "../digest/prose.js";
import type { CountTokens } from "../tokens/tokenizer.js";
import type { Pace } from "./pace.js";
import type { Entry } from "./render.js";

/** A stretch of an entry, short enough for any window and counted once, however often the chunks are redrawn. */
export interface Piece {
  readonly label: string;
  readonly text: string;
  readonly tokens: number;
  readonly startsEntry: boolean;
}

const PIECE_LENGTH = 300;

const opening = (label: string) => `\n[${label}] `;

export async function toPieces({ label, text }: Entry, count: CountTokens, pace: Pace): Promise<Piece[]> {
  const pieces: Piece[] = [];
  for (const piece of chunks(text, PIECE_LENGTH)) {
    const startsEntry = pieces.length === 0;
    pieces.push({ label, text: piece, tokens: count(startsEntry ? opening(label) + piece : piece), startsEntry });
    await pace();
  }
  return pieces;
}

export const tokensOf = (pieces: readonly Piece[]): number => pieces.reduce((sum, { tokens }) => sum + tokens, 0);

/** The first pieces that fit `room`. An entry is split only where it has a chunk to itself and still does not fit. */
export function takeChunk(pieces: readonly Piece[], room: number): readonly Piece[] {
  let tokens = 0;
  let entryStart = 0;
  for (const [at, piece] of pieces.entries()) {
    if (piece.startsEntry) entryStart = at;
    tokens += piece.tokens;
    if (tokens > room) return pieces.slice(0, entryStart || at);
  }
  return pieces;
}

export const printChunk = (chunk: readonly Piece[]): string =>
  chunk
    .map(({ label, text, startsEntry }, at) => {
      if (startsEntry) return opening(label) + text;
      return at === 0 ? opening(`${label}, continued`) + text : text;
    })
    .join("")
    .slice(1);
