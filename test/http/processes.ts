import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished } from "vitest";
import { createClient } from "../../src/http/client.js";
import { scratchFolder } from "../support/databases.js";
import { PATIENT, TOKEN } from "./support.js";

const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
type Variables = Record<string, string>;

/** The real command, in a folder of its own and with no variables but the given ones. */
export function workspace(shared: Variables = {}) {
  const cwd = scratchFolder();

  function launch(args: string, env: Variables = {}) {
    const child = spawn(process.execPath, [MAIN, ...args.split(" ")], { cwd, env: { ...shared, ...env } });
    const output = { stdout: "", stderr: "" };
    child.stdout.on("data", (chunk) => (output.stdout += chunk));
    child.stderr.on("data", (chunk) => (output.stderr += chunk));
    const ended = once(child, "close").then(() => ({ code: child.exitCode, ...output }));
    const kill = (signal: NodeJS.Signals) => {
      child.kill(signal);
      return ended;
    };
    onTestFinished(async () => void (await kill("SIGKILL")));
    return { output, ended, kill };
  }

  return {
    cwd,
    run: (args: string, env?: Variables) => launch(args, env).ended,
    /** Resolves when the server has said where it listens. */
    async start(args: string, env?: Variables) {
      const started = launch(`${args} --port 0`, env);
      const { output } = started;
      await expect.poll(() => output, PATIENT).toMatchObject({ stdout: expect.stringContaining("listening on") });
      const url = /http:\S+/.exec(output.stdout)?.[0] ?? "";
      const token = /kf_\w+/.exec(output.stdout)?.[0];
      const as = (token: string) => createClient({ url, token, retries: 0 });
      return { ...started, url, token, as, api: as(token ?? TOKEN) };
    },
  };
}
