import { SUMMARY_SHARE, withSummary } from "../digest/model-summary.js";
import { createSummarizer } from "../summary/summarizer.js";
import { loadTokenizer } from "../tokens/tokenizer.js";
import type { MemoryCompactor } from "./compactor.js";
import { absorbTurns, digestOf, readTurns, writeMemory } from "./digest-memory.js";
import type { ServiceOptions } from "./options.js";

/** The engine's own compactor: the digest, with a checked summary on top where a model is given. */
export function engineCompactor({ summarizer }: Pick<ServiceOptions, "summarizer"> = {}): MemoryCompactor {
  const model = summarizer ? createSummarizer(summarizer) : undefined;
  return async function* ({ prior, sessions, capTokens }, { signal }) {
    const count = await loadTokenizer("o200k");
    const turns = readTurns(sessions);
    let digest = absorbTurns(digestOf(prior), turns, capTokens);
    if (model) {
      const { messages } = turns;
      // The whole memory, since a fold whose summary failed is known only to the digest.
      const previous = prior?.text;
      const maxTokens = Math.floor(capTokens * SUMMARY_SHARE);
      const result = await model.summarize({
        messages,
        from: 0,
        to: messages.length,
        previous,
        maxTokens,
        count,
        signal,
      });
      if (result.ok) digest = withSummary(digest, { text: result.text, through: messages.length });
      else yield { type: "progress", message: `no summary (${result.reason}), so the digest stands alone` };
    }
    const { text, tokens, state } = writeMemory(digest, capTokens, count);
    yield { type: "memory.folded", fold_text: text, fold_token_count: tokens, digest_state: state };
  };
}
