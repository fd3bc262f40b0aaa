import { calcPrice } from "@pydantic/genai-prices";
import { KeepfoldError } from "../error.js";
import { bareModelName } from "../tokens/model-profile.js";

/** US dollars for a million tokens. */
export interface Rates {
  readonly input: number;
  readonly cacheRead: number;
  readonly cacheWrite: number;
}

/** Tokens by how they are billed. `input` is what is neither read from the cache nor written to it. */
export type Usage = Readonly<Record<keyof Rates | "output", number>>;

export interface Tariff {
  /** For a short request: `cost` may charge a long one more. */
  readonly rates: Rates;
  /** Of a request that reads so many tokens from the cache and writes the rest. */
  cost(read: number, written: number): number;
  /** What each part of a request's usage costs. */
  itemise(usage: Usage): Usage;
}

const MILLION = 1_000_000;

/** Output's usual price, in input tokens. */
const OUTPUT_RATIO = 5;

const inputAt = (rates: Rates, usage: Usage, factor = 1) => ({
  input: (factor * usage.input * rates.input) / MILLION,
  cacheRead: (factor * usage.cacheRead * rates.cacheRead) / MILLION,
  cacheWrite: (factor * usage.cacheWrite * rates.cacheWrite) / MILLION,
});

const flat = (rates: Rates): Tariff => ({
  rates,
  cost: (read, written) => (read * rates.cacheRead + written * rates.cacheWrite) / MILLION,
  itemise: (usage) => ({ ...inputAt(rates, usage), output: (usage.output * OUTPUT_RATIO * rates.input) / MILLION }),
});

/** Common ratios, for comparing policies where no price is known. */
export const RELATIVE = flat({ input: 1, cacheRead: 0.1, cacheWrite: 1.25 });

/** The model's listed prices, or flat ones where any are given. Undefined where there is neither. */
export function tariffOf(model: string | undefined, given: Partial<Rates> = {}): Tariff | undefined {
  const listed = model ? listedTariff(bareModelName(model)) : undefined;
  if (Object.values(given).every((price) => price === undefined)) return listed;
  const input = given.input ?? listed?.rates.input;
  if (!input) throw new KeepfoldError("INVALID_OPTION", "these prices need an input price above 0 beside them");
  const usual = (listed ?? RELATIVE).rates;
  const { cacheRead = (input * usual.cacheRead) / usual.input, cacheWrite = (input * usual.cacheWrite) / usual.input } =
    given;
  return flat({ input, cacheRead, cacheWrite });
}

function listedTariff(model: string): Tariff | undefined {
  // Some prices vary with the hour, and all policies must pay the same.
  const options = { timestamp: new Date() };
  const quote = (plain: number, read: number, written: number, output = 0) => {
    const usage = { input_tokens: plain + read + written, cache_read_tokens: read, cache_write_tokens: written };
    return calcPrice({ ...usage, output_tokens: output }, model, options);
  };
  const price = (plain: number, read: number, written: number) => quote(plain, read, written)?.input_price ?? 0;
  const perMillion = (one: number) => Number((one * MILLION).toPrecision(6));
  const rates = {
    input: perMillion(price(1, 0, 0)),
    cacheRead: perMillion(price(0, 1, 0)),
    cacheWrite: perMillion(price(0, 0, 1)),
  };
  function itemise(usage: Usage): Usage {
    const quoted = quote(usage.input, usage.cacheRead, usage.cacheWrite, usage.output);
    // The list gives one sum for all input. A long request's surcharge is spread over its parts.
    const base = Object.values(inputAt(rates, usage)).reduce((sum, amount) => sum + amount);
    return { ...inputAt(rates, usage, base && (quoted?.input_price ?? 0) / base), output: quoted?.output_price ?? 0 };
  }
  return rates.input > 0 ? { rates, cost: (read, written) => price(0, read, written), itemise } : undefined;
}
