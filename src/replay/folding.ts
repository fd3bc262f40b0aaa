import { createCompactor } from "../compactor/create-compactor.js";
import type { CompactOptions } from "../compactor/options.js";
import { TranscriptCache } from "../compactor/transcript-cache.js";
import { KeepfoldError } from "../error.js";
import { openEnvelope } from "../formats/envelope.js";
import type { Policy } from "./policy.js";
import type { Session } from "./session.js";

const READING_BYTES = 128_000_000;

/**
 * keepfold as an agent's loop would use it, for any budget. The budgets share one compactor, each as a conversation
 * of its own, so that the history is read and counted once.
 */
export function folding(session: Session, tokenizer: CompactOptions["tokenizer"]): (budget: number) => Policy {
  const { envelope, transcript, model } = session;
  const { format, rawLead, raws } = transcript;
  const compactor = createCompactor({ model, format: format.name, tokenizer });

  return (budget) => {
    const readings = new TranscriptCache(READING_BYTES);
    return async (end) => {
      const body = envelope.withList([...rawLead, ...raws.slice(0, end)]) as object;
      try {
        const result = await compactor.prepare(body, { budget, conversation: `${budget}` });
        const { request, report } = result;
        // What counts is the request that came out, not what the report says of it.
        const messages =
          request === body
            ? transcript.messages.slice(0, end)
            : readings.read(format, openEnvelope(request, format.name).list).messages;
        return { messages, folded: report.outcome === "folded", result };
      } catch (error) {
        if (error instanceof KeepfoldError) return { refusal: error.message };
        throw error;
      }
    };
  };
}
