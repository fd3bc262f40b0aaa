import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import { createLog } from "../http/log.js";
import type { Totals } from "../proxy/books.js";
import { startProxy } from "../proxy/start-proxy.js";
import { planRun } from "../run/run-client.js";
import { isPostgresUrl } from "../store/database.js";
import { readText, statOf } from "./files.js";
import { logFile } from "./log-file.js";
import { describeStorage } from "./proxy.js";
import { type ProxyFlags, proxyOptionsOf } from "./proxy-flags.js";
import { number, percent, plural, printable } from "./terminal.js";

interface Flags extends ProxyFlags {
  readonly upstream?: string;
  readonly mcp: boolean;
  readonly logFile?: string;
}

const MOST_WARNINGS = 5;

const say = (text: string) => process.stderr.write(`keepfold: ${printable(text)}\n`);
const readIfThere = async (file: string) => ((await statOf(file))?.isFile() ? readText(file) : undefined);

export async function runClient(command: readonly string[], flags: Flags): Promise<void> {
  const options = proxyOptionsOf(flags);
  const run = await planRun(command, flags.upstream, readIfThere);
  const { log, warnings } = heldLog(flags.logFile);
  const proxy = await startProxy({ ...options, upstream: run.upstream, run: randomUUID(), log });
  try {
    say(`forwarding to ${run.upstream.host}. ${describeStorage(flags)}`);
    if (process.stderr.isTTY && !flags.dryRun) say(`inspector at ${proxy.inspectorUrl}`);
    process.exitCode = await run.start(proxy.url, mcpScriptFor(flags));
  } finally {
    await proxy.close();
  }
  for (const warning of warnings) say(warning);
  say(describeTotals(proxy.totals(), flags));
}

/** The terminal is the client's while it runs, so warnings wait for the end. */
function heldLog(file: string | undefined) {
  const warnings = new Set<string>();
  const copy = file === undefined ? undefined : logFile(resolve(file));
  const write = (line: string) => {
    copy?.write(line);
    const { level, msg } = JSON.parse(line);
    if (level !== "info" && warnings.size < MOST_WARNINGS) warnings.add(msg);
  };
  return { warnings, log: createLog("info", { write }) };
}

/** The location may hold a password, so it goes into a private script and onto no command line. */
function mcpScriptFor({ mcp, originals, dryRun, db }: Flags): string | undefined {
  if (!mcp || !originals || dryRun) return undefined;
  const module = JSON.stringify(new URL("./mcp.js", import.meta.url));
  return `import { runMcp } from ${module};\nawait runMcp(${JSON.stringify({ db: isPostgresUrl(db) ? db : resolve(db) })});\n`;
}

function describeTotals({ requests, failed, folds, tokensBefore, tokensAfter }: Totals, { dryRun }: Flags): string {
  if (requests + failed === 0) return "no request to a model came through the proxy";
  if (requests === 0) return `${plural(failed, "request")} came through the proxy, and the provider answered none`;
  const counts = `${plural(requests, "request")}, ${plural(folds, "fold")}`;
  if (tokensAfter >= tokensBefore) return `${counts}: about ${number(tokensAfter)} input tokens, none saved`;
  const sent = `${dryRun ? "would have sent" : "sent"} about ${number(tokensAfter)} input tokens`;
  return `${counts}: ${sent} in place of ${number(tokensBefore)}, ${percent(1 - tokensAfter / tokensBefore)} fewer`;
}
