import { ASSENT } from "./cues.js";
import type { Digest, Entry, Piece } from "./digest.js";
import { rulesIn } from "./rules.js";

export interface Candidate {
  readonly entry: Entry;
  readonly piece: Piece;
  readonly score: number;
  /** Matters for its place in the conversation, however little its words say. */
  readonly isSure: boolean;
  /** It is shown only together with these, which rank ahead of it. */
  readonly needs: readonly Piece[] | undefined;
}

const SHORT_REPLY_BYTES = 18;
/** A bare reply and its question are worth something only together, and the question goes in first. */
const EXCHANGE = { question: 6.6, reply: 6.3 };

/** Every piece that is worth anything, best first. */
export function rank({ entries, now }: Digest): Candidate[] {
  const candidates: Candidate[] = [];
  const newest = new Map(entries.map((entry) => [entry.key, entry]));
  const rules = rulesIn(entries);
  for (const [index, entry] of entries.entries()) {
    const age = Math.max(0, now - entry.at);
    const isDone = entry.voice === "plan" && /^(?:completed|done|deleted)$/.test(entry.label ?? "");
    const lasts = entry.voice === "standing" || (entry.voice === "plan" && !isDone);
    const recency = (isDone ? 0.45 : 1) * ((lasts ? 1 : 0.7 + 0.3 / (1 + age / 80)) + 0.8 / (1 + (age / 6) ** 2));
    // A command's last outcome is the state of things; earlier ones are history.
    const factor = entry.key && newest.get(entry.key) !== entry ? recency * 0.5 : recency;
    const asked = entry.voice === "assistant" ? questionsIn(entry, entries[index + 1]) : [];
    for (const piece of entry.pieces) {
      if (piece.weight === 0) continue;
      const isBareReply = entry.voice === "user" && entry.pieces.length === 1 && isTerse(piece.text);
      const weight = asked.includes(piece) ? EXCHANGE.question : isBareReply ? EXCHANGE.reply : piece.weight;
      const rule = rules.get(piece);
      const isSure =
        weight >= 7 ||
        weight !== piece.weight ||
        rule !== undefined ||
        (entry.voice === "plan" && entry.label !== undefined);
      candidates.push({
        entry,
        piece,
        score: rule?.score ?? Math.min(weight, 8) * factor,
        isSure,
        needs: rule?.amendments,
      });
    }
  }
  return candidates.sort((a, b) => b.score - a.score);
}

const isTerse = (text: string) => Buffer.byteLength(text) <= SHORT_REPLY_BYTES;

/** What a bare "yes" or "B" answers: the agent's last question and the options that go with it, or its last words. */
function questionsIn({ pieces }: Entry, reply: Entry | undefined): readonly Piece[] {
  const answer = reply?.voice === "user" ? (reply.pieces[0]?.text ?? "") : "";
  if (!answer) return [];
  const [, ...forms] =
    /^([A-Ea-e1-9])\W{0,2}$|^([A-E])\.|(?<![\w(])([A-E])\)|\b[Oo]ption ([A-E1-9])\b/.exec(answer) ?? [];
  const choice = forms.find(Boolean);
  const heading = new RegExp(`^\\W{0,6}(?:option )?${choice}[.):]`, "im");
  const option = choice ? pieces.findLast(({ text }) => heading.test(text)) : undefined;
  const isBare = isTerse(answer) || ASSENT.test(answer);
  const question = isBare ? (pieces.findLast(({ text }) => /.{20}[?？]/.test(text)) ?? pieces.at(-1)) : undefined;
  // A numbered reply answers a list of questions, one by one.
  const isNumbered = reply?.pieces.some(({ text }) => /^\d[.)] .{0,12}$/m.test(text));
  const listed = isNumbered ? pieces.filter(({ text }) => /.{20}[?？]/.test(text)).slice(-6) : [];
  return [question, option, ...listed].filter((piece) => piece !== undefined);
}
