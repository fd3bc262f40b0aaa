import { head } from "../transcript/cut-text.js";
import { COURTESY, FINDING, FIRM_RULE, INTENT, REASON, RULE, SPECIFIC } from "./cues.js";
import type { Piece } from "./digest.js";
import { RULE_WEIGHT } from "./rules.js";

const LONGEST_PIECE = 400;
const SHORT_MESSAGE = 360;
const BOUNDARY = /\n\s*|(?<![\s.]\d|^\d|e\.g|i\.e|vs)[.!?] +(?=[^a-z])|[。！？]/g;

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

const insightOf = (sentence: string): number => (REASON.test(sentence) ? 2.6 : FINDING.test(sentence) ? 1.1 : 0);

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
    // A heading, a "Yes." or the lead-in to a list means little without what follows it.
    const leadsOn = end - offset < 28 || (end - offset < 120 && /[:：]\s*$/.test(text.slice(offset, end)));
    if (!leadsOn || text.startsWith("```", end) || text.startsWith("```", offset)) take(end);
  }
  if (offset < text.length) take(text.length);
  return pieces;
}

const ruleWeight = (text: string): number =>
  FIRM_RULE.test(text) ? RULE_WEIGHT.firm : RULE.test(text) ? RULE_WEIGHT.soft : 0;
const LIST_ITEM = /^(?:[-*•]|\d+[.)]) /;

export function userPieces(text: string): Piece[] {
  if (text.length <= SHORT_MESSAGE) return [{ text, weight: ruleWeight(text) || 8 }];
  let listRule = 0;
  return weigh(text, ({ text: sentence, offset, inCode, isLast }) => {
    const own = inCode ? 0 : ruleWeight(sentence);
    // "Never do any of these:" goes for each item below it.
    listRule = /[:：]\s*\n/.test(sentence) ? own : LIST_ITEM.test(sentence) ? listRule : 0;
    const rule = Math.max(own, listRule);
    // People state their wishes at the ends of a long message; its middle is often pasted.
    if (rule && (offset < 1000 || text.length - offset < 400)) return rule;
    if (offset === 0) return 7.5;
    if (inCode) return 1.6 / (1 + offset / 3000);
    if (rule) return 6.5 / (1 + offset / 10_000);
    return isLast ? 5.5 : (4.1 + insightOf(sentence) / 3) / (1 + offset / 2000);
  });
}

/** For instructions and summaries, where no part is much better than another. */
export const documentPieces = (text: string, weight: number): Piece[] =>
  weigh(text, ({ text: sentence, offset, inCode }) => {
    const cue = ruleWeight(sentence) || REASON.test(sentence) ? 1.25 : 1;
    return (weight * (inCode ? 0.4 : cue)) / (1 + offset / 10_000);
  });

export interface Occasion {
  /** The agent stops and hands over to the user. */
  readonly closesTurn?: boolean;
  readonly followsFailure?: boolean;
}

/** Emphasis, heading marks and the rules of tables cost tokens and say nothing. */
const MARKUP = /(?<=^|[\s(>])\*\*([\p{L}\d`[][^*\n]{0,200}?)(?<=\S)\*\*(?![\w(*-])|^#{2,4} |^[-|: ]{3,}$|^\| | \|$/gmu;

export function agentPieces(text: string, { closesTurn, followsFailure }: Occasion, scale = 1): Piece[] {
  return weigh(text.replace(MARKUP, "$1").replace(COURTESY, ""), ({ text: sentence, offset, inCode }) => {
    if (inCode) return (scale * 1.1) / (1 + offset / 2500);
    const insight = insightOf(sentence);
    let weight = 2.2 + insight + (SPECIFIC.test(sentence) ? 0.8 : 0);
    if (closesTurn) weight += offset === 0 ? 2.6 : /[?？]\s*$/.test(sentence) ? 0 : 0.9;
    else if (/^Maybe|[?？]\s*$/.test(sentence)) weight *= 0.5;
    else if (INTENT.test(sentence)) weight *= 0.55 + insight / 8;
    else if (followsFailure && offset === 0) weight += 0.6;
    return (scale * weight * Math.min(1, 0.6 + sentence.length / 150)) / (1 + offset / 3500);
  });
}

/** Reasoning is long and often wrong on the way: only its specific findings are candidates. */
export const reasoningPieces = (text: string): Piece[] =>
  weigh(text, ({ text: sentence, inCode }) => {
    const insight = inCode || sentence.length < 60 || /^The user/.test(sentence) ? 0 : insightOf(sentence);
    const doubt = INTENT.test(sentence) || /\?\s*$/.test(sentence) ? 0.6 : 1;
    return insight && (doubt * (0.8 + insight + (SPECIFIC.test(sentence) ? 0.6 : 0))) / (1 + text.length / 8000);
  });
