import { redactSecrets } from "../digest/secrets.js";
import { messageOf } from "../error.js";
import { clip } from "../transcript/cut-text.js";
import { quoteAsData } from "../transcript/quote.js";
import { failure } from "./check.js";
import { readConfig } from "./config.js";
import type { Summarizer, SummarizerOptions, SummaryFailure, SummaryModel } from "./types.js";

export type * from "./types.js";

const DEFAULT_TIMEOUT_MS = 120_000;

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
      const work = task.signal?.aborted
        ? stopped
        : import("./summarize.js").then(({ summarize }) => summarize(config, task, run));
      const outcome = await Promise.race([stopped, work]).catch((error) => failure("error", messageOf(error)));
      clearTimeout(timer);
      task.signal?.removeEventListener("abort", abort);
      controller.abort();
      if (outcome.ok) return { ...outcome, ...spend };
      return { ...outcome, detail: safeDetail(outcome.detail, config.model.apiKey), ...spend };
    },
  };
}

/** Providers echo a rejected key, and a gateway may answer with a whole web page. */
function safeDetail(detail: string, apiKey: string | undefined): string {
  const keyless = apiKey ? detail.replaceAll(apiKey, "[secret]") : detail;
  return clip(quoteAsData(redactSecrets(clip(keyless, 4000))), 300);
}
