import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { isatty } from "node:tty";
import { KeepfoldError, messageOf } from "../error.js";
import type { Env, Launch } from "./client.js";

const FROM_KEYBOARD: NodeJS.Signals[] = ["SIGINT", "SIGQUIT"];
const SIGNALS: NodeJS.Signals[] = [...FROM_KEYBOARD, "SIGTERM", "SIGHUP"];

/** Runs a client on this terminal, and gives its exit code as a shell would. */
export async function spawnClient(command: string, args: readonly string[], env: Env): Promise<number> {
  // A terminal signals the client too, and clients take a second Ctrl-C for the order to quit.
  const hasTerminal = [0, 1, 2].some(isatty);
  const pass = (signal: NodeJS.Signals) => (hasTerminal && FROM_KEYBOARD.includes(signal)) || child.kill(signal);
  for (const signal of SIGNALS) process.on(signal, pass);
  const child = spawn(command, args, { env, stdio: "inherit" });
  try {
    const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
    return code ?? 128 + constants.signals[signal];
  } catch (cause) {
    throw cannotStart(command, cause);
  } finally {
    for (const signal of SIGNALS) process.off(signal, pass);
  }
}

/** What the client prints, whether it succeeds or not. */
export const askClient = (command: string, args: readonly string[]): ReturnType<Launch["ask"]> =>
  new Promise((resolve, reject) => {
    execFile(command, args, { timeout: 60_000, maxBuffer: 64e6 }, (error, stdout, stderr) =>
      error?.syscall ? reject(cannotStart(command, error)) : resolve({ stdout, stderr }),
    ).stdin?.end();
  });

function cannotStart(command: string, cause: unknown): KeepfoldError {
  const isMissing = (cause as NodeJS.ErrnoException).code === "ENOENT";
  const why = isMissing ? "it is not installed, or not on the PATH" : messageOf(cause);
  return new KeepfoldError("UNAVAILABLE", `cannot start ${command}: ${why}`, { cause });
}
