import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import { KeepfoldError } from "../../error.js";
import type { JsonObject } from "../../transcript/json.js";
import { flagIn, switchIn } from "../args.js";
import type { Launch } from "../client.js";
import { parseSettings, readSettings, upFrom, valueAt } from "../settings.js";

export interface Layer {
  readonly scope: "global" | "user" | "project" | "local" | "flag" | "managed";
  readonly file: string;
  readonly settings: JsonObject;
}

const MANAGED_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/ClaudeCode",
  win32: "C:\\Program Files\\ClaudeCode",
};
export const MANAGED = MANAGED_FOLDERS[process.platform] ?? "/etc/claude-code";

/** Claude Code's settings, weakest first. The `env` of any of them beats the process's own. */
export async function layersOf(launch: Launch): Promise<Layer[]> {
  const { args, env, cwd, home } = launch;
  const sources = switchIn(args, "--restricted") ? "" : (flagIn(args, "--setting-sources") ?? "user,project,local");
  const repository = upFrom(cwd).find((folder) => folder !== home && existsSync(join(folder, ".git"))) ?? cwd;
  const dropIns = join(MANAGED, "managed-settings.d");
  const managed = (await readdir(dropIns).catch(() => [])).filter((name) => name.endsWith(".json")).sort();
  const read = async (scope: Layer["scope"], ...path: string[]): Promise<Layer> => {
    const file = join(...path);
    const isLoaded = scope === "global" || scope === "managed" || sources.includes(scope);
    return { scope, file, settings: isLoaded ? await readSettings(launch, file, "JSON") : {} };
  };
  return Promise.all([
    read("global", env.CLAUDE_CONFIG_DIR || home, ".claude.json"),
    read("user", env.CLAUDE_CONFIG_DIR || join(home, ".claude"), "settings.json"),
    read(cwd === home ? "user" : "project", cwd, ".claude", "settings.json"),
    read("local", cwd, ".claude", "settings.local.json"),
    read("local", repository, ".claude", "settings.local.json"),
    flagLayer(launch),
    read("managed", MANAGED, "managed-settings.json"),
    ...managed.map((name) => read("managed", dropIns, name)),
  ]);
}

async function flagLayer({ args, cwd, read }: Launch): Promise<Layer> {
  const given = flagIn(args, "--settings") ?? "{}";
  const file = given.trimStart().startsWith("{") ? "--settings" : resolve(cwd, given);
  const text = file === "--settings" ? given : await read(file);
  if (text === undefined) throw new KeepfoldError("INVALID_INPUT", `there is no settings file at ${file}`);
  return { scope: "flag", file, settings: parseSettings(text, "JSON", file) };
}

/** Until the user trusts a folder, an interactive session does not let its settings say where the key goes. */
export const trustsFolder = ({ args, cwd }: Launch, [global]: readonly Layer[]): boolean =>
  switchIn(args, "-p", "--print") !== undefined ||
  trustedAs(cwd).some((folder) => valueAt(global?.settings, "projects", folder, "hasTrustDialogAccepted") === true);

/** Trust in a folder above does not reach into another repository. */
function trustedAs(cwd: string): string[] {
  const folders = upFrom(cwd);
  return folders.slice(0, folders.findIndex((folder) => existsSync(join(folder, ".git"))) + 1 || undefined);
}

/** The base URL in the profile that Claude Code shares with Anthropic's SDKs. */
export async function profileUrl(launch: Launch, variable: (name: string) => string): Promise<unknown> {
  const configs = variable("XDG_CONFIG_HOME") || join(launch.home, ".config");
  const folder = variable("ANTHROPIC_CONFIG_DIR") || join(configs, "anthropic");
  const name = variable("ANTHROPIC_PROFILE") || (await launch.read(join(folder, "active_config")))?.trim() || "default";
  return (await readSettings(launch, join(folder, "configs", `${name}.json`), "JSON")).base_url;
}
