import { resolve } from "node:path";
import { setFlagsFromString } from "node:v8";
import { startProxy } from "../proxy/start-proxy.js";
import { describeLocation, isPostgresUrl } from "../store/database.js";
import { type ProxyFlags, proxyOptionsOf } from "./proxy-flags.js";
import { runServer, tokenFrom } from "./run-server.js";
import type { ServerFlags } from "./server-flags.js";

interface Flags extends ProxyFlags, ServerFlags {
  readonly upstream: string;
  readonly port: number;
  readonly allowHost?: string[];
}

/** What is stored, where, and how to be rid of it. */
export function describeStorage({ dryRun, originals, db, retentionDays }: ProxyFlags): string {
  if (dryRun) return "This is a dry run: requests go as they came, and nothing is stored.";
  const what = originals ? "Folds and the originals of folded messages" : "Folds, without originals,";
  const where = isPostgresUrl(db) ? describeLocation(db) : resolve(db);
  return `${what} are kept in ${where} for ${retentionDays} days after their last use; \`keepfold purge\` erases them.`;
}

export function runProxy(flags: Flags): Promise<void> {
  return runServer(flags, async ({ log, onStop }) => {
    // By default a heap doubles before it is collected, and the caches in each thread are long-lived.
    setFlagsFromString("--heap-growing-percent=30");
    const { upstream, host, port, allowHost: allowHosts } = flags;
    const token = tokenFrom("KEEPFOLD_TOKEN");
    const proxy = await startProxy({ ...proxyOptionsOf(flags), upstream, host, port, allowHosts, token, log });
    onStop(proxy.close);
    const lines = [`keepfold is listening on ${proxy.url} and forwards to ${proxy.upstream}`, describeStorage(flags)];
    if (!flags.dryRun) lines.push(`Inspector: ${proxy.inspectorUrl}`);
    process.stdout.write(`${lines.join("\n")}\n`);
  });
}
