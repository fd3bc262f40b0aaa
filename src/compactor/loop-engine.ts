import { createSummarizer } from "../summary/summarizer.js";
import { Engine, type Memory } from "./engine.js";
import { FoldCache } from "./fold-cache.js";
import type { Folds } from "./folds.js";
import type { CompactorOptions } from "./options.js";
import { SummariesAhead } from "./summaries.js";
import { TranscriptCache } from "./transcript-cache.js";

/** Each fold rewrites the prompt cache, so folds are rare and deep. */
const AIM = 0.3;
const THRESHOLD = 0.9;
export const DEFAULT_MEMORY = 256_000_000;

interface Sources extends Pick<Memory, "readings"> {
  /** Where folds are kept, given the cache in this process. */
  folds(cache: FoldCache): Folds;
}

/** The engine as an agent's loop needs it, behind `createCompactor` and the proxy alike. */
export function loopEngine(options: CompactorOptions, { folds, readings }: Sources) {
  const half = Math.ceil((options.maxMemory ?? DEFAULT_MEMORY) / 2);
  const memory = { transcripts: new TranscriptCache(half), folds: folds(new FoldCache(half)), readings };
  const summaries = options.summarizer
    ? new SummariesAhead(createSummarizer(options.summarizer), options.signal)
    : undefined;
  return { engine: new Engine({ threshold: THRESHOLD, ...options }, { aim: AIM, summaries, memory }), summaries };
}
