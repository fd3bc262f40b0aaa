import { createSummarizer } from "../summary/summarizer.js";
import { Engine, type Result } from "./engine.js";
import { type CompactOptions, checkOptions } from "./options.js";
import { summariesOnDemand } from "./summaries.js";

/**
 * Fits one request to a budget, and makes good use of that budget.
 *
 * @example
 * const { request, report } = await compact(body, { budget: 8000 });
 */
export async function compact<Request extends object>(
  body: Request,
  options: CompactOptions = {},
): Promise<Result<Request>> {
  const checked = checkOptions("compact", options);
  const summaries = checked.summarizer
    ? summariesOnDemand(createSummarizer(checked.summarizer), checked.signal)
    : undefined;
  return (await new Engine(checked, { aim: 1, summaries }).run(body)).result;
}
