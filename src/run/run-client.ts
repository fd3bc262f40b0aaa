import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { basename, join } from "node:path";
import type { Env, Launch, Route } from "./client.js";
import { clientOf } from "./clients.js";
import { askClient, spawnClient } from "./spawn-client.js";
import { upstreamOf } from "./upstream.js";

export interface Run {
  readonly upstream: URL;
  /** Runs the client against the proxy at `url`, and gives its exit code. `mcpScript` is a module that serves MCP. */
  start(url: string, mcpScript: string | undefined): Promise<number>;
}

/** Finds out all that can refuse a run, before anything is started. */
export async function planRun(
  [command = "", ...args]: readonly string[],
  given: string | undefined,
  read: Launch["read"],
): Promise<Run> {
  const ask: Launch["ask"] = (question) => askClient(command, question);
  const route = await clientOf(command)({ args, env: process.env, cwd: process.cwd(), home: homedir(), read, ask });
  return {
    upstream: upstreamOf(basename(command), route, given),
    start: (url, mcpScript) => start(command, route, url, mcpScript),
  };
}

async function start(command: string, route: Route, url: string, mcpScript: string | undefined): Promise<number> {
  const folder = await mkdtemp(join(tmpdir(), "keepfold-run-"));
  const write = async (name: string, text: string) => {
    await writeFile(join(folder, name), text, { mode: 0o600 });
    return join(folder, name);
  };
  try {
    const mcp = mcpScript ? { command: process.execPath, args: [await write("mcp.mjs", mcpScript)] } : undefined;
    const { args, env } = await route.point({ url, mcp, write });
    return await spawnClient(command, args, { ...process.env, ...exempting(new URL(url).hostname), ...env });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** A network's own proxy would be handed the key in plain text, and could not reach ours. */
function exempting(host: string): Env {
  const others = process.env.no_proxy || process.env.NO_PROXY;
  const hosts = others === "*" ? others : [others || [], host].flat().join(",");
  return { no_proxy: hosts, NO_PROXY: hosts };
}
