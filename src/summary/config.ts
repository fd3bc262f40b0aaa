import { KeepfoldError } from "../error.js";
import { isObject } from "../transcript/json.js";
import { fromAiSdk } from "./ai-sdk-model.js";
import { fromFunction, type Model } from "./model.js";
import { fromString } from "./providers.js";
import type { AiSdkModel, SummarizerOptions, SummaryModel } from "./types.js";

const SMALLEST_WINDOW = 1500;
/** A longer timer would fire at once. */
const LONGEST_TIMEOUT = 2 ** 31 - 1;

const isText = (value: unknown) => typeof value === "string";
const within = (least: number, most: number) => (value: unknown) =>
  typeof value === "number" && value >= least && value <= most;

const isAiSdkModel = (value: unknown): value is AiSdkModel =>
  isObject(value) && typeof value.doStream === "function" && value.specificationVersion !== "v1";

const isModel = (value: unknown): value is SummaryModel =>
  isText(value) || typeof value === "function" || isAiSdkModel(value);

function isBaseURL(value: unknown): boolean {
  if (!isText(value) || !URL.canParse(value)) return false;
  const { protocol, username, password, search, hash } = new URL(value);
  return /^https?:$/.test(protocol) && !(username || password || search || hash);
}

const MODEL = "a provider:model string, a function or a language model of AI SDK 5 or later";

const CHECKS: Record<keyof SummarizerOptions, readonly [expected: string, test: (value: unknown) => boolean]> = {
  model: [MODEL, isModel],
  baseURL: ["an http or https URL without credentials or a query", isBaseURL],
  apiKey: ["a string", isText],
  focus: ["a string", isText],
  window: [`a number of tokens, ${SMALLEST_WINDOW} or more`, within(SMALLEST_WINDOW, Number.MAX_SAFE_INTEGER)],
  timeoutMs: [`a number from 1 to ${LONGEST_TIMEOUT}`, within(1, LONGEST_TIMEOUT)],
  maxTokens: ["a number of tokens, 1 or more", within(1, Number.MAX_SAFE_INTEGER)],
};

export type Config = Omit<SummarizerOptions, "model" | "baseURL" | "apiKey"> & { readonly model: Model };

const invalid = (message: string) => new KeepfoldError("INVALID_OPTION", message);

/** Refuses what is misspelt, out of range or would be ignored. No message repeats a value, which may be a key. */
export function readConfig(config: SummaryModel | SummarizerOptions): Config {
  const options = isModel(config) ? { model: config } : config;
  if (!isObject(options) || options.model === undefined) throw invalid(`the summarizer needs a \`model\`: ${MODEL}`);
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined) continue;
    if (!Object.hasOwn(CHECKS, name)) throw invalid(`the summarizer has no option \`${name}\``);
    const [expected, test] = CHECKS[name as keyof SummarizerOptions];
    if (!test(value)) throw invalid(`the summarizer's \`${name}\` must be ${expected}`);
  }
  const { model, baseURL, apiKey, ...rest }: SummarizerOptions = options;
  if (isText(model)) return { ...rest, model: fromString(model, { baseURL, apiKey }) };
  if (baseURL !== undefined || apiKey !== undefined) {
    throw invalid("the summarizer's `baseURL` and `apiKey` go only with a provider:model string");
  }
  return { ...rest, model: typeof model === "function" ? fromFunction(model) : fromAiSdk(model) };
}
