import { InvalidArgumentError, type Option } from "commander";
import { flag, parseCount } from "./flags.js";
import { type SummarizerFlags, summarizerFlags } from "./summarizer-flags.js";

export interface ServerFlags {
  readonly host: string;
  readonly logLevel: string;
  readonly shutdownTimeout: number;
}

export interface ServiceFlags extends ServerFlags, SummarizerFlags {
  readonly db: string;
  readonly queue?: string;
  readonly concurrency?: number;
  readonly foldMinTurns?: number;
  readonly foldMinTokens?: number;
  readonly memoryCapTokens?: number;
  readonly compactor?: string;
  readonly compactorUrl?: string;
  readonly canRecall?: boolean;
  readonly leaseMs?: number;
  readonly retryMs?: number;
  readonly foldTimeoutMs?: number;
  readonly retentionDays?: number;
}

const between = (least: number, most: number) => (text: string) => {
  const count = parseCount(text);
  if (count >= least && count <= most) return count;
  throw new InvalidArgumentError(`Give a number from ${least} to ${most}.`);
};
const positive = between(1, 2 ** 31 - 1);

export function parseDays(text: string): number {
  if (/^\d*\.?\d+$/.test(text) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("Give a number of days above 0, such as 30 or 0.5.");
}

/** Node takes an empty host for every interface. */
function parseHost(text: string): string {
  if (text.trim()) return text;
  throw new InvalidArgumentError("Give an address such as 127.0.0.1.");
}

export const portFlag = (description: string) =>
  flag("-p, --port <number>", `${description}; 0 takes a free one`).argParser(between(0, 65_535));

export const dbFlag = () => flag("--db <path|url>", "an SQLite file or a postgres:// URL").default("keepfold.db");

export const maxBodyFlag = (fallback: string) =>
  flag("--max-body <bytes>", "the largest request body")
    .argParser(between(1, 500_000_000))
    .default(parseCount(fallback), fallback);

export const serverFlags = (): Option[] => [
  flag("--host <address>", "the interface to listen on").argParser(parseHost).default("127.0.0.1"),
  flag("--log-level <level>", "for the JSON log on standard error")
    .choices(["debug", "info", "warn", "error", "silent"])
    .default("info"),
  flag("--shutdown-timeout <seconds>", "how long work in progress may take after SIGTERM")
    .argParser(between(0, 86_400))
    .default(25),
];

export const serviceFlags = (): Option[] => [
  dbFlag(),
  flag("--queue <url>", "an SQS queue (default: a queue in the database)"),
  flag("--concurrency <count>", "how many folds the worker runs at a time (default: 4)").argParser(between(1, 1000)),
  flag("--fold-min-turns <count>", "fold at this many active turns (default: 20)").argParser(positive),
  flag("--fold-min-tokens <tokens>", "or at this many tokens in them (default: 2000)").argParser(positive),
  flag("--memory-cap-tokens <tokens>", "most tokens in a memory (default: 1200)").argParser(between(100, 2 ** 31 - 1)),
  flag("--compactor <key>", "the registry's key for the compactor of new runs (default: default)"),
  flag("--compactor-url <url>", "register this URL under that key (its token comes from KEEPFOLD_JUDGE_TOKEN)"),
  flag("--can-recall", "the agent has a recall tool, so memories carry references"),
  flag("--lease-ms <ms>", "how long a silent worker keeps a run (default: 30000)").argParser(positive),
  flag("--retry-ms <ms>", "the first wait after a run fails; it doubles (default: 2000)").argParser(positive),
  flag("--fold-timeout-ms <ms>", "how long a compactor may take (default: 300000)").argParser(positive),
  flag("--retention-days <days>", "erase sessions with no turn for this long (default: never)").argParser(parseDays),
  ...summarizerFlags(),
];
