import { homedir } from "node:os";
import { join } from "node:path";
import type { Option } from "commander";
import type { ProxyOptions } from "../proxy/start-proxy.js";
import type { TokenizerName } from "../tokens/tokenizer.js";
import { budgetFlag, flag, parseCount } from "./flags.js";
import { type RetentionFlags, retentionFlags, retentionOf } from "./retention-flags.js";
import { maxBodyFlag, parseDays } from "./server-flags.js";
import { type SummarizerFlags, summarizerFlags, summarizerOf } from "./summarizer-flags.js";

/** What `proxy` and `run` share. */
export interface ProxyFlags extends RetentionFlags, SummarizerFlags {
  readonly budget?: number;
  readonly tokenizer?: TokenizerName;
  readonly db: string;
  readonly originals: boolean;
  readonly retentionDays: number;
  readonly maxBody: number;
  readonly maxMemory?: number;
  readonly dryRun?: boolean;
}

/** Outside any project, so that a conversation is found again from anywhere and is never committed by mistake. */
const defaultDb = () => join(process.env.XDG_STATE_HOME || join(homedir(), ".local", "state"), "keepfold", "proxy.db");

export const proxyDbFlag = (): Option =>
  flag("--db <path|url>", "an SQLite file or a postgres:// URL").default(
    defaultDb(),
    "~/.local/state/keepfold/proxy.db",
  );

export const proxyFlags = (): Option[] => [
  budgetFlag("what the model's window allows, up to 150k"),
  flag("-t, --tokenizer <name>", "count with this vocabulary and take that as exact").choices(["o200k", "cl100k"]),
  ...retentionFlags(),
  proxyDbFlag(),
  flag("--no-originals", "store folds alone, and nothing for recall"),
  flag("--retention-days <days>", "erase what has not been used for this long").argParser(parseDays).default(7),
  maxBodyFlag("256m"),
  flag("--max-memory <bytes>", "about how much to spend on remembering histories (default: 128m)").argParser(
    parseCount,
  ),
  flag("--dry-run", "report what would be folded, but send every request as it came and store nothing"),
  ...summarizerFlags(),
];

export function proxyOptionsOf(flags: ProxyFlags): Omit<ProxyOptions, "upstream" | "log"> {
  const { budget, tokenizer, maxMemory, db, originals, retentionDays, maxBody, dryRun } = flags;
  const options = { budget, tokenizer, maxMemory, ...retentionOf(flags), summarizer: summarizerOf(flags) };
  return { options, db, originals, retentionDays, maxBody, dryRun };
}
