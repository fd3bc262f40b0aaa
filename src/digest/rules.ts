import { FIRM_RULE, PERMISSION, RETRACTION, RULE } from "./cues.js";
import type { Entry, Piece } from "./digest.js";
import { termsOf } from "./terms.js";

/** The weights that mark a piece as a rule: one that says never or always, and one that is more likely a wish. */
export const RULE_WEIGHT = { firm: 10, soft: 9 };
export const FIRM_SCORE = 20;
const SOFT_SCORE = 12;
/** Soft wording is common in mere chat, so only the first and the latest of it is held against age. */
const SOFT_HELD = { first: 6, last: 10 };
const MOST_AMENDMENTS = 3;
/** For so many of the user's sentences, "that is fine now" may mean the last rule without naming it. */
const NEARBY = 12;

export interface Standing {
  readonly score: number;
  /** What may have lifted this rule, without which it must not be shown. */
  readonly amendments: readonly Piece[];
}

interface Rule {
  readonly piece: Piece;
  readonly place: number;
  readonly amendments: { piece: Piece; strength: number }[];
}

/** The standing of the user's rules, which does not fade, and of whatever may have changed them, which is just above. */
export function rulesIn(entries: readonly Entry[]): Map<Piece, Standing> {
  const pieces = entries.flatMap(({ voice, pieces: own }) => (voice === "user" || voice === "answer" ? own : []));
  const soft = pieces.filter(({ weight }) => weight === RULE_WEIGHT.soft);
  const held = new Set([...soft.slice(0, SOFT_HELD.first), ...soft.slice(-SOFT_HELD.last)]);
  const rules: Rule[] = [];
  const byTerm = new Map<string, Rule[]>();

  for (const [place, piece] of pieces.entries()) {
    if (rules.length > 0 && piece.weight >= 4) amend(piece, place, rules, byTerm);
    if (piece.weight < RULE_WEIGHT.firm && !held.has(piece)) continue;
    const rule = { piece, place, amendments: [] };
    rules.push(rule);
    // What a rule is about stands close to the word that makes it one.
    const cue = (FIRM_RULE.exec(piece.text) ?? RULE.exec(piece.text))?.index ?? 0;
    for (const term of new Set(termsOf(piece.text.slice(Math.max(0, cue - 20), cue + 60)))) {
      byTerm.set(term, [...(byTerm.get(term) ?? []).slice(-20), rule]);
    }
  }

  const standings = new Map<Piece, Standing>();
  for (const { piece, amendments } of rules) {
    // Among rules the short come first: more of them fit, and pasted text is seldom short.
    const own = (piece.weight >= RULE_WEIGHT.firm ? FIRM_SCORE + 1 : SOFT_SCORE) - piece.text.length / 1000;
    const score = Math.max(own, standings.get(piece)?.score ?? 0);
    standings.set(piece, { score, amendments: amendments.map((each) => each.piece) });
    for (const { piece: later } of amendments) {
      standings.set(later, { score: Math.max(score + 0.0001, standings.get(later)?.score ?? 0), amendments: [] });
    }
  }
  return standings;
}

function amend(
  piece: Piece,
  place: number,
  rules: readonly Rule[],
  byTerm: ReadonlyMap<string, readonly Rule[]>,
): void {
  const retracts = RETRACTION.test(piece.text);
  if (!retracts && (!PERMISSION.test(piece.text) || /[?？]\s*$/.test(piece.text))) return;
  const strengths = new Map<Rule, number>();
  for (const term of new Set(termsOf(piece.text))) {
    for (const rule of byTerm.get(term) ?? []) strengths.set(rule, (strengths.get(rule) ?? 0) + 1);
  }
  const latest = [rules.at(-1), rules.findLast(({ piece: { weight } }) => weight >= RULE_WEIGHT.firm)];
  for (const rule of strengths.size === 0 ? latest : []) {
    if (rule && (retracts || place - rule.place <= NEARBY)) strengths.set(rule, 1 / (1 + place - rule.place));
  }
  for (const [{ amendments }, shared] of strengths) {
    // The newest goes first among equals, and the sort is stable.
    amendments.unshift({ piece, strength: shared + (retracts ? 2 : 0) });
    amendments.sort((a, b) => b.strength - a.strength).splice(MOST_AMENDMENTS);
  }
}
