import { redactSecrets } from "../digest/secrets.js";
import { outputOf, tidyUserText } from "../digest/tidy.js";
import { segmentsOf } from "../transcript/client-text.js";
import { clip, cutMiddle } from "../transcript/cut-text.js";
import type { Message, Part } from "../transcript/message.js";
import { pairCalls } from "../transcript/pairing.js";
import { quoteAsData } from "../transcript/quote.js";
import { toolRoles } from "../transcript/tool-roles.js";
import { defuse } from "./prompt.js";
import type { SummaryTask } from "./types.js";

export interface Entry {
  readonly label: string;
  readonly text: string;
  /** Characters of the original that `text` leaves out. */
  readonly omitted?: number;
}

const LONGEST_OUTPUT = 3000;
/** Secrets are blanked before the cut, which could leave half of one unrecognised. This bounds that work. */
const LONGEST_SCAN = 200_000;
const ENCODED = /(?<![A-Za-z\d+/])[A-Za-z\d+/]{60}[A-Za-z\d+/]*(?:(?:\r?\n|\\n)[A-Za-z\d+/]{60,})*={0,2}/g;
const LABELS = { standing: "standing instructions", summary: "earlier summary", skill: "skill" };

const withoutBase64 = (text: string): string =>
  text.replace(ENCODED, (run) =>
    run.length >= 200 && /[a-z]/.test(run) && /[A-Z]/.test(run) ? "(encoded data)" : run,
  );

const verbatim = (label: string, text: string): Entry => ({ label, text: defuse(withoutBase64(text)) });

/** What a tool or a model wrote becomes one line, so nothing in it can pass for an entry. */
function quoted(label: string, text: string, whole: boolean): Entry {
  const safe = redactSecrets(withoutBase64(whole ? text : cutMiddle(text, LONGEST_SCAN)));
  const kept = whole ? safe : cutMiddle(safe, LONGEST_OUTPUT);
  return { label, text: defuse(quoteAsData(kept)), omitted: Math.max(0, text.length - kept.length) };
}

const toolLabel = (name: string) => clip(name.replace(/[^\w.:-]/g, "_"), 80);

/** The task's messages as labelled plain text, one part at a time. Reasoning and sealed data stay out. */
export function* renderHistory({ messages, from, to, stressed, roleOf = toolRoles() }: SummaryTask): Generator<Entry> {
  const range = messages.slice(from, to);
  const toolOf = new Map(pairCalls(range, true).pairs.map(({ call, result }) => [result?.part, call.name]));

  function entriesOf(part: Part, { role, foreign }: Message, whole: boolean, before?: Message): Entry[] {
    const speaker = role === "tool" ? "user" : role;
    switch (part.kind) {
      case "text":
        if (foreign) return [quoted("tool output", part.text, whole)];
        if (speaker === "user") return userEntries(part.text, whole, before);
        return [speaker === "system" ? verbatim(speaker, part.text) : quoted(speaker, part.text, true)];
      case "call":
        return [quoted(`assistant calls ${toolLabel(part.name)}`, part.text || "{}", whole)];
      case "result": {
        const name = toolOf.get(part) ?? "output";
        const isAnswer = roleOf(name) === "question" && !part.failed;
        const label = `${isAnswer ? "user via" : "tool"} ${toolLabel(name)}${part.failed ? ", failed" : ""}`;
        return [quoted(label, outputOf(part) || "(no output)", whole || isAnswer)];
      }
      case "media":
        return [{ label: speaker, text: `(${part.medium} attached)` }];
      case "opaque":
        if (part.meaning === "compaction") return [quoted(LABELS.summary, part.text, true)];
        return !part.meaning || part.meaning === "document" ? [quoted("tool data", part.text, whole)] : [];
      default:
        return [];
    }
  }

  for (const [offset, message] of range.entries()) {
    for (const part of message.parts)
      yield* entriesOf(part, message, stressed?.has(from + offset) ?? false, messages[from + offset - 1]);
  }
}

const userEntries = (written: string, whole: boolean, before: Message | undefined): Entry[] =>
  segmentsOf(written, before).map(({ origin, text }) => {
    if (origin === "user") return verbatim("user", tidyUserText(text));
    return origin === "output" ? quoted("tool output", text, whole) : verbatim(LABELS[origin], text);
  });
