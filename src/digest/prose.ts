import { head } from "../transcript/cut-text.js";
import { INSIGHT, INTENT, RULE } from "./cues.js";
import type { Piece } from "./digest.js";

const LONGEST_PIECE = 400;
const SHORT_MESSAGE = 300;
const BOUNDARY = /\n\s*|(?<![\s.]\d|^\d|e\.g|i\.e|vs)[.!?] +(?=[^a-z])|[。！？]/g;
const SPECIFIC = /`|\d|[a-z][A-Z_]|\w\.[a-z]{1,4}\b/;

/** Splits at spaces where it can, into runs that join back into the text. */
export function chunks(text: string, length: number): string[] {
  const found: string[] = [];
  for (let from = 0; from < text.length; ) {
    const window = head(text.slice(from, from + length + 1), length);
    const space = from + window.length < text.length ? Math.max(window.lastIndexOf("\n"), window.lastIndexOf(" ")) : -1;
    const chunk = space > length / 2 ? window.slice(0, space + 1) : window;
    found.push(chunk);
    from += chunk.length;
  }
  return found;
}

interface Sentence {
  readonly text: string;
  readonly offset: number;
  readonly inCode: boolean;
  readonly isLast: boolean;
}

/** Splits prose into lines and sentences that join back into the text, and weighs each. */
function weigh(text: string, weightOf: (sentence: Sentence) => number): Piece[] {
  const pieces: Piece[] = [];
  let offset = 0;
  let fenced = false;
  const take = (end: number) => {
    const sentence = text.slice(offset, end);
    const isFence = sentence.startsWith("```");
    for (const chunk of sentence.length > LONGEST_PIECE ? chunks(sentence, LONGEST_PIECE) : [sentence]) {
      const isLast = offset + chunk.length === text.length;
      pieces.push({ text: chunk, weight: weightOf({ text: chunk, offset, inCode: fenced || isFence, isLast }) });
      offset += chunk.length;
    }
    if (isFence) fenced = !fenced;
  };
  for (const match of text.matchAll(BOUNDARY)) {
    const end = match.index + match[0].length;
    // A heading or a "Yes." means little without what follows it.
    const isFragment = end - offset < 28 && !text.startsWith("```", end) && !text.startsWith("```", offset);
    if (!isFragment) take(end);
  }
  if (offset < text.length) take(text.length);
  return pieces;
}

/** A user's rule ranks above all else that is ranked, and does not fade. */
export const RULE_WEIGHT = 10;

export function userPieces(text: string): Piece[] {
  if (text.length <= SHORT_MESSAGE) return [{ text, weight: RULE.test(text) ? RULE_WEIGHT : 8 }];
  return weigh(text, ({ text: sentence, offset, inCode, isLast }) => {
    // People state their wishes at the ends of a long message; its middle is often pasted.
    const atAnEnd = offset < 1000 || text.length - offset < 400;
    const isRule = !inCode && RULE.test(sentence);
    if (isRule && atAnEnd) return RULE_WEIGHT;
    if (offset === 0) return 8;
    if (inCode) return 2 / (1 + offset / 3000);
    return isLast ? 6.5 : (isRule ? 7.5 : INSIGHT.test(sentence) ? 6.5 : 5.5) / (1 + offset / 2000);
  });
}

/** For instructions and summaries, where no part is much better than another. */
export const documentPieces = (text: string, weight: number): Piece[] =>
  weigh(text, ({ text: sentence, offset, inCode }) => {
    const cue = RULE.test(sentence) || INSIGHT.test(sentence) ? 1.25 : 1;
    return (weight * (inCode ? 0.4 : cue)) / (1 + offset / 10_000);
  });

export interface Occasion {
  /** The agent stops and hands over to the user. */
  readonly closesTurn?: boolean;
  readonly followsFailure?: boolean;
}

export function agentPieces(text: string, { closesTurn, followsFailure }: Occasion, scale = 1): Piece[] {
  return weigh(text, ({ text: sentence, offset, inCode }) => {
    if (inCode) return (scale * 1.1) / (1 + offset / 2500);
    const insight = INSIGHT.test(sentence);
    let weight = 2.2 + (insight ? 1.5 : 0) + (SPECIFIC.test(sentence) ? 0.8 : 0);
    if (closesTurn) weight += offset === 0 ? 2.4 : 1;
    else if (INTENT.test(sentence)) weight *= insight ? 0.75 : 0.55;
    else if (followsFailure && offset === 0) weight += 0.6;
    return (scale * weight * Math.min(1, 0.6 + sentence.length / 150)) / (1 + offset / 2500);
  });
}

/** Reasoning is long and often wrong on the way: only its specific findings are candidates. */
export const reasoningPieces = (text: string): Piece[] =>
  weigh(text, ({ text: sentence, inCode }) => {
    if (inCode || sentence.length < 60 || !INSIGHT.test(sentence) || INTENT.test(sentence)) return 0;
    return (SPECIFIC.test(sentence) ? 2.9 : 2.3) / (1 + text.length / 8000);
  });
