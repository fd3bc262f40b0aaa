import type { Option } from "commander";
import { KeepfoldError } from "../error.js";
import type { SummarizerOptions } from "../summary/types.js";
import { flag, parseCount } from "./flags.js";

export interface SummarizerFlags {
  readonly summarizer?: string;
  readonly summarizerUrl?: string;
  readonly summarizerWindow?: number;
  readonly summarizerTimeout?: number;
  readonly focus?: string;
}

export const summarizerFlags = (): Option[] => [
  flag(
    "--summarizer <provider:model>",
    "add a model's summary: openai, anthropic, google, ollama or openai-compatible",
  ),
  flag(
    "--summarizer-url <url>",
    "its base URL (the key comes from KEEPFOLD_SUMMARIZER_KEY or the provider's variable)",
  ),
  flag("--summarizer-window <tokens>", "its context window (default: looked up)").argParser(parseCount),
  flag("--summarizer-timeout <seconds>", "when to give up and use the digest alone").argParser(parseCount),
  flag("--focus <text>", "what the summary should dwell on"),
];

export function summarizerOf(flags: SummarizerFlags): SummarizerOptions | undefined {
  const { summarizer: model, summarizerUrl: baseURL, summarizerWindow: window, summarizerTimeout, focus } = flags;
  // A key on the command line would show in the list of processes.
  const apiKey = process.env.KEEPFOLD_SUMMARIZER_KEY || undefined;
  if (model) return { model, baseURL, window, focus, apiKey, timeoutMs: summarizerTimeout && summarizerTimeout * 1000 };
  if ((baseURL ?? window ?? summarizerTimeout ?? focus) === undefined) return undefined;
  throw new KeepfoldError("INVALID_OPTION", "--focus and the --summarizer-* flags need --summarizer");
}
