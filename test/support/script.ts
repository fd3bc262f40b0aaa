/** A conversation in no provider's format. `toRequest` renders it in each. */
export type Script = readonly Entry[];
export type Entry = User | Step | { kind: "system"; text: string } | { kind: "orphan"; text: string };

/** Images are base64 PNGs, as `png` makes them. */
export type User = { kind: "user"; text: string; images: readonly string[] };
export type Step = { kind: "step"; text?: string; thinking?: string; calls: readonly Call[] };
export type Call = {
  name: string;
  args: Record<string, unknown>;
  /** Left out, the call stays unanswered. */
  result?: string;
  isError?: boolean;
  /** Chat Completions has no place for a result's images and leaves them out. */
  images?: readonly string[];
};

/** A message from the user. */
export const user = (text: string, { images = [] }: { images?: readonly string[] } = {}): User => ({
  kind: "user",
  text,
  images,
});

/** A model response with tool calls, and their results. */
export const step = (response: Omit<Step, "kind">): Step => ({ kind: "step", ...response });

/** A model response without calls. Gemini refuses a `step` directly after it. */
export const say = (text: string, { thinking }: { thinking?: string } = {}) => step({ text, thinking, calls: [] });

/** A system message inside the history. Gemini has none and leaves it out. */
export const system = (text: string): Entry => ({ kind: "system", text });

/** A tool result that answers no call. */
export const orphan = (text: string): Entry => ({ kind: "orphan", text });

/** Whether the final response still waits for a result. */
export function endsOpen(script: Script) {
  const last = script.at(-1);
  return last?.kind === "step" && last.calls.some((call) => call.result === undefined);
}
