import { type FaultKind, findFaults } from "../formats/check.js";
import { openEnvelope } from "../formats/envelope.js";
import type { FormatName } from "../formats/format.js";
import { readTranscript } from "../formats/read-transcript.js";
import { addKinds } from "../tokens/kinds.js";
import type { Count } from "../tokens/scale.js";
import { clip, head } from "../transcript/cut-text.js";
import { allParts, type Message, type Role } from "../transcript/message.js";
import { pairCalls } from "../transcript/pairing.js";
import { quoteAsData } from "../transcript/quote.js";
import { defaultBudget } from "./budget.js";
import { Gauge, measurePreamble } from "./gauge.js";
import { type CompactOptions, checkOptions } from "./options.js";

export interface Share {
  readonly name: string;
  readonly tokens: number;
}

export interface Inspection {
  readonly format: FormatName;
  readonly model: string | undefined;
  readonly total: Count;
  readonly budget: number | undefined;
  readonly messages: number;
  /** Adds up to the total. Largest first, as are the other lists. */
  readonly byRole: readonly Share[];
  /** Calls and their results together. */
  readonly byTool: readonly (Share & { readonly calls: number })[];
  readonly largest: readonly { index: number; role: Role; tokens: number; preview: string }[];
  readonly faults: readonly { readonly index: number; readonly fault: FaultKind }[];
}

type InspectOptions = Pick<CompactOptions, "budget" | "model" | "format" | "tokenizer">;

const bySize = <Item extends { tokens: number }>(items: Item[]) => items.sort((a, b) => b.tokens - a.tokens);

/** What fills a request, with every message counted. */
export async function inspect(input: unknown, given: InspectOptions, top: number): Promise<Inspection> {
  const options = checkOptions("compact", given);
  const envelope = openEnvelope(input, options.format);
  const { format } = envelope;
  const model = options.model ?? envelope.model;
  const transcript = readTranscript(format, envelope.list);
  const { lead, messages } = transcript;
  const gauge = new Gauge(options);
  const scale = gauge.scaleFor(await gauge.meterFor(model, envelope));
  const preamble = measurePreamble(envelope, transcript, scale.meter);

  const fixed = { system: scale.tokens(preamble.system), "tool declarations": scale.tokens(preamble.tools) };
  const kinds = Object.entries(addKinds(fixed, messages, scale));

  const pairing = pairCalls(messages, format.rules.responseSpansMessages === true);
  const tools = new Map<string, Share & { calls: number }>();
  for (const { call, result } of pairing.pairs) {
    const { tokens = 0, calls = 0 } = tools.get(call.name) ?? {};
    const more = scale.part(call) + (result ? scale.part(result.part) : 0);
    tools.set(call.name, { name: call.name, tokens: tokens + more, calls: calls + 1 });
  }

  const all = [...lead, ...messages].map((message, index) => ({ message, index, tokens: scale.message(message) }));
  return {
    format: format.name,
    model,
    total: scale.total(messages, scale.tokens(preamble.system) + scale.tokens(preamble.tools)),
    budget: options.budget ?? (await defaultBudget(model, envelope))?.budget,
    messages: all.length,
    byRole: bySize(kinds.flatMap(([name, tokens]) => (tokens > 0 ? { name, tokens } : []))),
    byTool: bySize([...tools.values()]),
    largest: bySize(all)
      .slice(0, top)
      .map(({ message, index, tokens }) => ({ index, role: message.role, tokens, preview: previewOf(message) })),
    faults: findFaults(messages, format.rules, pairing).map(({ at, kind }) => ({
      index: lead.length + at,
      fault: kind,
    })),
  };
}

function previewOf(message: Message): string {
  const texts = allParts(message).map((part) => {
    if (part.kind === "media") return `(${part.medium})`;
    return "text" in part ? `${part.kind === "call" ? part.name : ""} ${head(part.text, 300)}` : "";
  });
  return clip(quoteAsData(texts.join(" ")), 100);
}
