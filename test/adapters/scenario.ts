import { z } from "zod";
import { RECALL_TOOL } from "../../src/recall/index.js";
import { textOf } from "../support/checks.js";
import { prose } from "../support/conversation.js";

// An agent's work, the same in every framework: three turns of lookups, then perhaps a question about the second one.

export const SYSTEM = `You look things up. ${prose(1, 500)}`;
export const STEPS = 36;
export const turnsOf = (who: string) => [0, 12, 24].map((step) => `${who} reached ${step}. Go on.`);
export const QUESTION = "What was the password?";

export const lookup = {
  name: "lookup",
  description: `Looks up one record. ${prose(2, 500)}`,
  schema: z.object({ who: z.string(), step: z.number() }),
  run: async ({ who, step }: { who: string; step: number }) =>
    `${prose(step, 150)} ${step === 1 ? `Its password is ${who}sesame.` : ""} ${prose(-step, 150)} ${who} finished ${step}`,
};

export type Move = { text?: string; calls: { id: string; name: string; input: object }[] };

/** The model. It reads only the newest message, and gives every conversation the same call ids. */
export function moveAfter(newest: unknown): Move {
  const text = textOf(newest);
  const answer = /\[keepfold_recall\].*/s.exec(text)?.[0];
  if (answer) return { text: `Recalled: ${answer}`, calls: [] };
  if (text.includes(QUESTION)) return { calls: [{ id: "call_r", name: RECALL_TOOL, input: { query: "password" } }] };
  const [, who, verb, number] = [...text.matchAll(/(\w+) (reached|finished) (\d+)/g)].at(-1) ?? [];
  const step = Number(number) + (verb === "finished" ? 1 : 0);
  if (verb === "finished" && step % 12 === 0) return { text: `Done with ${step} records.`, calls: [] };
  return { text: `Now record ${step}.`, calls: [{ id: `call_${step}`, name: lookup.name, input: { who, step } }] };
}
