import type { Logger } from "pino";
import { describeError } from "../describe-error.js";
import { createLog } from "../http/log.js";
import { logFile } from "./log-file.js";
import type { ServerFlags } from "./server-flags.js";

type Stop = () => Promise<void>;

export interface Starting {
  readonly log: Logger;
  /** Adds a step to the shutdown. The last one added runs first. */
  onStop(stop: Stop): void;
}

/** A token on the command line would show in the list of processes, so tokens come from variables alone. */
export const tokenFrom = (variable: string): string | undefined => process.env[variable]?.trim() || undefined;

/** Runs what `start` sets up until SIGTERM or SIGINT, then lets its work finish. */
export async function runServer(flags: ServerFlags, start: (starting: Starting) => Promise<void>): Promise<void> {
  const log = createLog(flags.logLevel, logFile(2));
  const stops: Stop[] = [];
  const stopAll = async () => {
    for (const stop of stops.toReversed()) {
      await stop().catch((error) => log.error({ error: describeError(error) }, "could not stop cleanly"));
    }
  };

  // Later signals are heard and ignored: under npm, one Ctrl-C arrives twice.
  const signalled = new Promise<string>((resolve) => void process.on("SIGTERM", resolve).on("SIGINT", resolve));
  const started = start({ log, onStop: (stop) => stops.push(stop) }).catch(async (error) => {
    await stopAll();
    throw error;
  });
  log.info({ signal: await Promise.race([signalled, started.then(() => signalled)]) }, "stopping");
  // Nothing acknowledged is lost by leaving early: an unfinished run passes to another worker when its lease ends.
  setTimeout(() => {
    log.warn("stopped with work in progress");
    process.exit(0);
  }, flags.shutdownTimeout * 1000).unref();
  await started.then(stopAll);
  log.info("stopped");
}
