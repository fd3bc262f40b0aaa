import { GREETING } from "./cues.js";
import type { Digest, Entry } from "./digest.js";
import { isModelSummary } from "./model-summary.js";

export interface Essentials {
  readonly task: Entry | undefined;
  /** The newest user message, unless the kept frames hold a newer one. */
  readonly latest: Entry | undefined;
  readonly standing: readonly Entry[];
  readonly summary: Entry | undefined;
  /** All of them, in the order in which they claim room. */
  readonly all: readonly Entry[];
}

/** The entries that go into the note whole wherever they fit. */
export function essentialsOf({ entries }: Pick<Digest, "entries">, newestUserAt: number): Essentials {
  const task = entries.find(({ voice, pieces }) => voice === "user" && !GREETING.test(pieces[0]?.text ?? ""));
  const last = entries.findLast(({ voice }) => voice === "user");
  const latest = last && last.at >= newestUserAt ? last : undefined;
  const standing = entries.filter(({ voice }) => voice === "standing");
  const summary = entries.findLast(isModelSummary);
  const all = [...new Set([latest, task, ...standing, summary])].filter((entry) => entry !== undefined);
  return { task, latest, standing, summary, all };
}
