import { LRUCache } from "lru-cache";
import { KeepfoldError } from "../error.js";
import type { Envelope } from "../formats/envelope.js";
import type { Transcript } from "../formats/read-transcript.js";
import { addSizes, Meter, NO_SIZE, type Size } from "../tokens/meter.js";
import { profileOf, type Vendor } from "../tokens/model-profile.js";
import { Scale } from "../tokens/scale.js";
import { type CountTokens, loadTokenizer } from "../tokens/tokenizer.js";
import { fingerprint, wireBytes } from "../transcript/fingerprint.js";
import type { CompactOptions } from "./options.js";

type Counting = Pick<CompactOptions, "countTokens" | "tokenizer">;

const VENDORS: Record<string, Vendor> = { anthropic: "anthropic", gemini: "google" };

/** Chooses how each model's requests are counted, and keeps one meter for each. */
export class Gauge {
  readonly #meters = new LRUCache<string, Meter>({ max: 8 });

  constructor(private readonly options: Counting) {}

  /** True where the caller has said how to count, so that nothing is estimated or learned. */
  get isFixed(): boolean {
    return Boolean(this.options.countTokens ?? this.options.tokenizer);
  }

  async meterFor(model: string | undefined, { format }: Envelope): Promise<Meter> {
    const key = model ?? format.name;
    let meter = this.#meters.get(key);
    if (!meter) {
      const { countTokens, tokenizer } = this.options;
      const profile = profileOf(model, VENDORS[format.name]);
      meter = new Meter(
        profile,
        countTokens ? checked(countTokens) : await loadTokenizer(tokenizer ?? profile.tokenizer),
      );
      this.#meters.set(key, meter);
    }
    return meter;
  }

  scaleFor(meter: Meter, learned?: number): Scale {
    const { safeRatio } = meter.profile;
    if (this.isFixed) return new Scale(meter, 1, "exact");
    // Exact text can still leave out what the provider adds, but reported usage never lowers it.
    if (learned && (safeRatio || learned > 1.05)) return new Scale(meter, learned, "calibrated");
    return new Scale(meter, safeRatio ?? 1, safeRatio ? "estimated" : "exact");
  }
}

const checked =
  (countTokens: CountTokens): CountTokens =>
  (text) => {
    const tokens = text ? countTokens(text) : 0;
    if (Number.isFinite(tokens) && tokens >= 0) return tokens;
    throw new KeepfoldError("INVALID_OPTION", `\`countTokens\` must return a number, 0 or more, not ${tokens}`);
  };

export interface PreambleSize {
  readonly system: Size;
  readonly tools: Size;
  readonly bytes: number;
}

/** The fields beside the history, and what opens the model's reply. */
const BODY = { bytes: 1000, tokens: 3 };

export function measurePreamble({ format, body }: Envelope, { lead, rawLead }: Transcript, meter: Meter): PreambleSize {
  const { system, schemas } = format.preamble(body);
  const tools = schemas.flatMap((schema) => (schema ? serialise(schema) : []));
  const sizeOf = (texts: readonly string[]) =>
    texts.reduce((size, text) => addSizes(size, { text: meter.text(text), other: 4, guessed: false }), NO_SIZE);
  return {
    system: lead.reduce(
      (size, message) => addSizes(size, meter.message(message)),
      addSizes(sizeOf(system), { ...NO_SIZE, other: BODY.tokens }),
    ),
    tools: sizeOf(tools),
    bytes:
      [...system, ...tools].reduce((sum, text) => sum + Math.ceil(1.1 * Buffer.byteLength(text)), BODY.bytes) +
      rawLead.reduce((sum, raw) => sum + wireBytes(raw), 0),
  };
}

function serialise(schema: unknown): string {
  try {
    return JSON.stringify(schema);
  } catch (cause) {
    // Too deep or circular: the fingerprint says which limit that breaks.
    fingerprint(schema, "");
    throw new KeepfoldError("INVALID_INPUT", "the tool declarations are not JSON", { cause });
  }
}
