import { PERMISSION, RETRACTION } from "./cues.js";
import type { Digest, Entry, Piece } from "./digest.js";
import { RULE_WEIGHT } from "./prose.js";

export interface Candidate {
  readonly entry: Entry;
  readonly piece: Piece;
  readonly score: number;
}

/** Scores from here up belong to the user's rules and to what amends them. */
export const RULE_SCORE = 20;
const SHORT_REPLY = 60;

/** Every piece that is worth anything, best first. */
export function rank({ entries, now }: Digest): Candidate[] {
  const candidates: Candidate[] = [];
  const newest = new Map(entries.map((entry) => [entry.key, entry]));
  const rules = new RuleBook();
  for (const [index, entry] of entries.entries()) {
    const byUser = entry.voice === "user" || entry.voice === "answer";
    const age = Math.max(0, now - entry.at);
    const lasts = entry.voice === "standing" || entry.voice === "plan";
    const recency = (lasts ? 1 : 0.6 + 0.4 / (1 + age / 80)) + 1 / (1 + (age / 5) ** 2);
    // A command's last outcome is the state of things; earlier ones are history.
    const factor = entry.key && newest.get(entry.key) !== entry ? recency * 0.55 : recency;
    const asked = entry.voice === "assistant" ? questionsIn(entry, entries[index + 1]) : [];
    for (const piece of entry.pieces) {
      if (piece.weight === 0) continue;
      const score = (asked.includes(piece) ? 7.5 : piece.weight) * factor;
      candidates.push({ entry, piece, score: byUser ? (rules.score(piece) ?? score) : score });
    }
  }
  return candidates.sort((a, b) => b.score - a.score);
}

/** What a bare "yes" or "B" answers: the agent's last question and the options that go with it, or its last words. */
function questionsIn({ pieces }: Entry, reply: Entry | undefined): readonly Piece[] {
  if (reply?.voice !== "user" || reply.pieces.length > 1) return [];
  const answer = reply.pieces[0]?.text ?? "";
  if (answer.length > SHORT_REPLY) return [];
  const question = pieces.findLast(({ text }) => /[?？]/.test(text)) ?? pieces.at(-1);
  const choice = /^(?:option )?([a-e1-9])\b/i.exec(answer)?.[1];
  const option =
    choice && pieces.findLast(({ text }) => new RegExp(`^\\W*(?:option )?${choice}\\b[.):*]`, "im").test(text));
  return [question, option].filter((piece) => typeof piece === "object");
}

/** Follows the user's rules in order, so that whatever may lift one always outranks it. */
class RuleBook {
  readonly #terms = new Set<string>();

  score({ text, weight }: Piece): number | undefined {
    const terms = () => termsOf(text);
    const amends =
      this.#terms.size > 0 &&
      (RETRACTION.test(text) || (PERMISSION.test(text) && terms().some((term) => this.#terms.has(term))));
    if (weight >= RULE_WEIGHT) for (const term of terms()) this.#terms.add(term);
    if (amends && weight >= 5) return RULE_SCORE + 1;
    return weight >= RULE_WEIGHT ? RULE_SCORE : undefined;
  }
}

const COMMON =
  /^(?:neve|alwa|must|shou|make|sure|that|this|with|from|have|what|when|then|them|they|your|plea|also|just|only|want|need|does|dont|will|woul|ther|here|into|abou|some|like|thin|more|were|been|befo|afte)$/;

/** Word stems, and pairs of characters for scripts without spaces. */
function termsOf(text: string): string[] {
  const stems = (text.toLowerCase().match(/[a-zа-я]{4,}|npm|git|api/g) ?? []).map((word) => word.slice(0, 4));
  const pairs = Array.from(
    text.matchAll(/(?=([\p{sc=Han}\p{sc=Katakana}\p{sc=Hangul}]{2}))/gu),
    (match) => match[1] ?? "",
  );
  return [...stems.filter((stem) => !COMMON.test(stem)), ...pairs];
}
