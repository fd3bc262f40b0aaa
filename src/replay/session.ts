import { defaultBudget } from "../compactor/budget.js";
import { type Gauge, measurePreamble } from "../compactor/gauge.js";
import type { CompactOptions } from "../compactor/options.js";
import { KeepfoldError } from "../error.js";
import { type Envelope, openEnvelope } from "../formats/envelope.js";
import { readTranscript, type Transcript } from "../formats/read-transcript.js";
import type { Count, Scale } from "../tokens/scale.js";

/** A recorded conversation, read but not yet counted. */
export interface Recording {
  readonly name: string;
  readonly envelope: Envelope;
  readonly transcript: Transcript;
  readonly model: string | undefined;
  /** Where each model response starts. The messages before it are one request. */
  readonly responses: readonly number[];
}

export interface Session extends Recording {
  readonly scale: Scale;
  /** Tokens of system and tools, which every request carries. */
  readonly preamble: number;
  /** The size of the last request, with nothing removed. */
  readonly peak: Count;
  /** The model's window and the largest budget that it allows, where they are known. */
  readonly limit: { readonly window: number; readonly budget: number } | undefined;
}

/** Quick, and finds whatever is wrong with the input, so that all files can be checked before any is replayed. */
export function openRecording(
  name: string,
  request: unknown,
  options: Pick<CompactOptions, "model" | "format"> = {},
): Recording {
  const envelope = openEnvelope(request, options.format);
  const { format, list, body } = envelope;
  if (format.isDelta?.(body)) {
    throw new KeepfoldError("INVALID_INPUT", "the provider holds this history, so there is none here to replay");
  }
  const transcript = readTranscript(format, list);
  const responses = transcript.messages.flatMap(({ role }, at, messages) => {
    const goesOn = format.rules.responseSpansMessages && messages[at - 1]?.role === "assistant";
    return role === "assistant" && at > 0 && !goesOn ? at : [];
  });
  return { name, envelope, transcript, model: options.model ?? envelope.model, responses };
}

export async function measureSession(recording: Recording, gauge: Gauge): Promise<Session> {
  const { envelope, transcript, model, responses } = recording;
  const scale = gauge.scaleFor(await gauge.meterFor(model, envelope));
  const { system, tools } = measurePreamble(envelope, transcript, scale.meter);
  const preamble = scale.tokens(system) + scale.tokens(tools);
  const history = transcript.messages.slice(0, responses.at(-1));
  // The total would otherwise guess at messages that were never counted.
  for (const message of history) scale.message(message);
  const peak = scale.total(history, preamble);
  return { ...recording, scale, preamble, peak, limit: await defaultBudget(model, envelope) };
}
