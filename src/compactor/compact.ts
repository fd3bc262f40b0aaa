import { Engine, type Result } from "./engine.js";
import { type CompactOptions, checkOptions } from "./options.js";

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
  return new Engine(checkOptions("compact", options), 1).run(body);
}
