import { redactSecrets } from "../digest/secrets.js";
import { messageOf } from "../error.js";
import { windowOf } from "../tokens/window.js";
import { clip } from "../transcript/cut-text.js";
import { quoteAsData } from "../transcript/quote.js";
import { Allowance } from "./allowance.js";
import { failure } from "./check.js";
import { type Piece, tokensOf, toPieces } from "./chunk.js";
import { type Config, readConfig } from "./config.js";
import { pacer } from "./pace.js";
import { defuse, systemPrompt } from "./prompt.js";
import { renderHistory } from "./render.js";
import { type Run, rollSummary } from "./roll.js";
import type { Summarizer, SummarizerOptions, SummaryFailure, SummaryModel, SummaryTask } from "./types.js";
import { unknownNames } from "./unknown-names.js";

export type * from "./types.js";

const DEFAULT_TIMEOUT_MS = 120_000;
const DEFAULT_WINDOW = 32_000;
/** Below this a summary says too little to be worth a call. */
const SMALLEST_CAP = 16;

/**
 * Makes checked summaries with a model. Throws `INVALID_OPTION` for a bad configuration, and calls nothing yet.
 *
 * @example createSummarizer({ model: "ollama:qwen3:8b", window: 16_000, focus: "the database schema" })
 */
export function createSummarizer(given: SummaryModel | SummarizerOptions): Summarizer {
  const config = readConfig(given);
  const { timeoutMs = DEFAULT_TIMEOUT_MS } = config;
  return {
    async summarize(task) {
      const spend = { calls: 0, inputTokens: 0, outputTokens: 0 };
      const controller = new AbortController();
      let stop: (why: SummaryFailure) => void;
      // Raced against the work, since a model may ignore its signal.
      const stopped = new Promise<SummaryFailure>((resolve) => {
        stop = resolve;
      });
      const abort = () => stop(failure("aborted", "the caller aborted the summary"));
      if (task.signal?.aborted) abort();
      task.signal?.addEventListener("abort", abort);
      const timer = setTimeout(() => stop(failure("timeout", `no summary within ${timeoutMs} ms`)), timeoutMs);

      const run = { spend, signal: controller.signal, deadline: performance.now() + timeoutMs };
      const work = task.signal?.aborted ? stopped : summarize(config, task, run);
      const outcome = await Promise.race([stopped, work]).catch((error) => failure("error", messageOf(error)));
      clearTimeout(timer);
      task.signal?.removeEventListener("abort", abort);
      controller.abort();
      if (outcome.ok) return { ...outcome, ...spend };
      return { ...outcome, detail: safeDetail(outcome.detail, config.model.apiKey), ...spend };
    },
  };
}

async function summarize(config: Config, task: SummaryTask, run: Pick<Run, "spend" | "signal" | "deadline">) {
  const { model } = config;
  const count = (text: string) => task.count(text);
  const pace = pacer(run.signal);
  const cap = Math.floor(Math.min(task.maxTokens, config.maxTokens ?? task.maxTokens));
  if (!(cap >= SMALLEST_CAP)) return failure("no-gain", `${cap} tokens are too few for a summary`);

  const previous = task.previous && defuse(task.previous);
  const pieces: Piece[] = [];
  let omitted = 0;
  for (const entry of renderHistory(task)) {
    for (const piece of await toPieces(entry, count, pace)) pieces.push(piece);
    omitted += entry.omitted ?? 0;
  }
  if (pieces.length === 0) return failure("no-gain", "there is nothing new to summarise");
  const replaced = tokensOf(pieces) + Math.floor(omitted / 4) + (previous ? count(previous) : 0);
  if (replaced <= cap) return failure("no-gain", `the ${replaced} tokens to summarise already fit the cap of ${cap}`);

  const window = config.window ?? model.window ?? ((model.name && (await windowOf(model.name))) || DEFAULT_WINDOW);
  const allowance = new Allowance(model, window, cap);
  const system = systemPrompt(config.focus);
  const rolled = await rollSummary({ ...run, model, system, allowance, count, pace }, pieces, previous);
  return rolled.ok ? { ...rolled, unknownNames: await unknownNames(rolled.text, task, pace) } : rolled;
}

/** Providers echo a rejected key, and a gateway may answer with a whole web page. */
function safeDetail(detail: string, apiKey: string | undefined): string {
  const keyless = apiKey ? detail.replaceAll(apiKey, "[secret]") : detail;
  return clip(quoteAsData(redactSecrets(clip(keyless, 4000))), 300);
}
