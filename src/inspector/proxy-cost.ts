import type { Report } from "../fold/report.js";
import { RELATIVE, type Tariff, tariffOf, type Usage } from "../replay/prices.js";
import type { ExchangeRow } from "../store/proxy-schema.js";
import { windowOf } from "../tokens/window.js";
import type { Bill, Cost } from "./data.js";
import { charge, NO_DETOURS, NO_PRICE } from "./ledger.js";

type Counts = "prompt_tokens" | "cache_read_tokens" | "cache_write_tokens" | "output_tokens";

export interface Priced
  extends Pick<ExchangeRow, Counts | "status" | "tokens_before" | "tokens_after" | "fold_hash" | "budget"> {
  readonly model: string | null;
  /** Where the request made a fold. */
  readonly made?: { readonly summary?: Report["summary"]; readonly summarizer?: string | undefined } | undefined;
}

export const wasAnswered = ({ status }: Pick<Priced, "status">): boolean => status >= 200 && status < 300;

/** What a session cost, and what it would have without folds. Where that is in doubt, the doubt goes against folding. */
export async function proxyCost(exchanges: readonly Priced[]): Promise<Cost | string> {
  const answered = exchanges.filter(wasAnswered);
  const spends = exchanges.flatMap(({ model, made }) =>
    made?.summary && made.summary.status !== "skipped" ? { ...made.summary, model, by: made.summarizer } : [],
  );
  if (answered.length + spends.length === 0) return "No request has been answered yet.";
  const tariffs = new Map<string | null, Tariff | undefined>();
  const windows = new Map<string | null, number | undefined>();
  for (const model of new Set([...answered, ...spends].map(({ model }) => model))) {
    tariffs.set(model, tariffOf(model ?? undefined));
    if (model) windows.set(model, await windowOf(model));
  }
  const isPriced = [...tariffs.values()].every(Boolean);
  const tariffFor = (model: string | null) => (isPriced && tariffs.get(model)) || RELATIVE;

  const [folded, full]: [Bill, Bill] = [{}, {}];
  let overflows = 0;
  for (const { model, budget, sent, unfolded } of compare(answered)) {
    charge(folded, tariffFor(model), sent);
    // A budget above the listed window means that the user has a larger one.
    const window = Math.max(budget, windows.get(model) ?? Number.POSITIVE_INFINITY);
    const fits = unfolded === sent || promptOf(unfolded) <= window;
    charge(full, tariffFor(model), fits ? unfolded : sent);
    if (!fits) overflows++;
  }
  let borrowsPrice = false;
  for (const { model, by, inputTokens: input, outputTokens: output } of spends) {
    const own = isPriced ? tariffOf(by) : undefined;
    borrowsPrice ||= !own;
    charge(folded, own ?? tariffFor(model), { input, cacheRead: 0, cacheWrite: 0, output }, "summarizer");
  }

  const unreported = answered.filter(({ prompt_tokens }) => !prompt_tokens).length;
  return {
    unit: isPriced ? "usd" : "relative",
    usage: unreported === 0 ? "reported" : unreported < answered.length ? "partly reported" : "estimated",
    folded,
    full,
    overflows,
    assumptions: [
      isPriced
        ? "Prices are today's list prices, with cache writes at the shortest lifetime. A subscription is billed otherwise."
        : NO_PRICE,
      unreported > 0 &&
        `${unreported} of ${answered.length} answers reported no usage. They are priced from keepfold's own count, with a cache that never expires.`,
      "Without folds, each request is taken to be larger by what was folded, and to hit the cache as it really did. At a fold, it gets the session's best hit rate.",
      borrowsPrice && "The summariser's price is not known, so it is charged as the agent's model is.",

      NO_DETOURS,
    ].filter((text) => text !== false),
  };
}

const promptOf = ({ input, cacheRead, cacheWrite }: Usage) => input + cacheRead + cacheWrite;

/** Each request's usage, beside what it would have been with the whole history. */
function compare(exchanges: readonly Priced[]) {
  const requests = exchanges.map((exchange, at) => {
    const previous = exchanges[at - 1];
    const isNewFold = exchange.made !== undefined || exchange.fold_hash !== (previous?.fold_hash ?? null);
    const cached = isNewFold ? 0 : (previous?.prompt_tokens ?? previous?.tokens_after ?? 0);
    const sent = usageOf(exchange, cached);
    // keepfold's counts lean high, which would flatter the saving: the provider's count sets the scale.
    const whole = Math.round((promptOf(sent) * exchange.tokens_before) / (exchange.tokens_after || 1));
    // The share of the request before it that the cache still held.
    const hit = cached ? Math.min(1, sent.cacheRead / cached) : undefined;
    return { ...exchange, sent, whole, hit };
  });
  const bestHit = requests.reduce<number | undefined>(
    (best, { hit }) => (hit === undefined ? best : Math.max(best ?? 0, hit)),
    undefined,
  );

  return requests.map(({ model, budget, fold_hash, sent, whole, hit = bestHit ?? 1 }, at) => {
    if (fold_hash === null) return { model, budget, sent, unfolded: sent };
    const cacheRead = Math.min(whole, Math.max(sent.cacheRead, Math.round(hit * (requests[at - 1]?.whole ?? 0))));
    const input = sent.cacheWrite > 0 ? Math.min(sent.input, whole - cacheRead) : whole - cacheRead;
    return {
      model,
      budget,
      sent,
      unfolded: { input, cacheRead, cacheWrite: whole - cacheRead - input, output: sent.output },
    };
  });
}

function usageOf(exchange: Priced, cached: number): Usage {
  const { prompt_tokens: prompt, tokens_after: counted } = exchange;
  const cacheRead = prompt ? (exchange.cache_read_tokens ?? 0) : Math.min(cached, counted);
  const cacheWrite = prompt ? (exchange.cache_write_tokens ?? 0) : counted - cacheRead;
  const input = Math.max(0, (prompt ?? 0) - cacheRead - cacheWrite);
  return { input, cacheRead, cacheWrite, output: exchange.output_tokens ?? 0 };
}
