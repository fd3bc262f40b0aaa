import { gemini as rules } from "../rules/gemini.js";
import type { Node } from "../rules/wire.js";
import { halves } from "./halves.js";
import { seal, unseal } from "./seal.js";
import type { Dialect } from "./types.js";

const BYPASS = "skip_thought_signature_validator";

const error = (message: string) => ({
  status: 400,
  body: { error: { code: 400, message, status: "INVALID_ARGUMENT" } },
});

/** Clients add call ids of their own, so a signature covers only the name and the arguments. */
const subjectOf = ({ functionCall }: Node) => [functionCall?.name, functionCall?.args];

export const gemini: Dialect = {
  list: "contents",
  blocks: ({ body, history }) => [
    ...(body.tools ?? []).map((node) => ({ section: "tools", node })),
    ...((body.systemInstruction as Node | undefined)?.parts ?? []).map((node) => ({ section: "system", node })),
    ...history.flatMap(({ role = "user", parts = [] }) => parts.map((node) => ({ section: role, node }))),
  ],
  error,
  overflow: (tokens, window) =>
    error(`The input token count (${tokens}) exceeds the maximum number of tokens allowed (${window}).`),

  *faults({ body, history, model }) {
    const turns = history.map((turn): Node => ({ role: "user", ...turn }));
    yield* rules(turns, { body, allowOpenEnd: false });
    if (turns.at(-1)?.role === "model") yield "G4 Requests ending with a model turn are not supported.";
    if (model.startsWith("gemini-2")) return;
    const start = turns.findLastIndex(
      ({ role, parts }) => role === "user" && parts?.some((part) => !part.functionResponse),
    );
    for (const { parts } of turns.slice(start + 1)) {
      const first = parts?.find(({ functionCall }) => functionCall);
      if (!first || first.thoughtSignature === BYPASS) continue;
      if (!first.thoughtSignature) yield "G5 Function call is missing a thought_signature in functionCall parts.";
      else if (!unseal(subjectOf(first), first.thoughtSignature)) yield "G6 Corrupted thought signature.";
    }
  },

  answer({ model, stream }, { text, reasoning, calls, stop, usage, newId }) {
    const thoughts = reasoning.map((text) => ({ text, thought: true }));
    const last: Node[] = calls.map(({ id, name, input }) => ({ functionCall: { id, name, args: input } }));
    // G6: with no call, the signature comes on the last text part, which in a stream is an empty one.
    const texts = (stream ? halves(text ?? "") : [text ?? ""]).filter(Boolean).map((text): Node => ({ text }));
    if (last.length === 0) last.push((stream ? undefined : texts.pop()) ?? { text: "" });
    last[0] = { ...last[0], thoughtSignature: seal(subjectOf(last[0] ?? {})) };

    const responseId = newId("");
    const chunk = (parts: object[], finishReason?: string) => ({
      candidates: [{ content: { role: "model", parts }, finishReason, index: 0 }],
      usageMetadata: {
        promptTokenCount: usage.prompt,
        totalTokenCount: usage.prompt,
        ...(finishReason && {
          cachedContentTokenCount: usage.read || undefined,
          candidatesTokenCount: usage.output,
          thoughtsTokenCount: usage.reasoning || undefined,
          totalTokenCount: usage.prompt + usage.output + usage.reasoning,
        }),
      },
      modelVersion: model,
      responseId,
    });
    const first = [...thoughts, ...texts];
    if (!stream) return { status: 200, body: chunk([...first, ...last], stop ?? "STOP") };
    return { status: 200, events: [...first.map((part) => chunk([part])), chunk(last, stop ?? "STOP")] };
  },
};
