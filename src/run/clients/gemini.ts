import { dirname, join } from "node:path";
import { parseEnv } from "node:util";
import { KeepfoldError } from "../../error.js";
import type { Client, Env, Launch, Route } from "../client.js";
import { readSettings, settingIn, upFrom } from "../settings.js";
import { ORIGINS } from "../upstream.js";

const BASE_URL = "GOOGLE_GEMINI_BASE_URL";
const VARIABLE_BY_LOGIN = new Map([
  ["gemini-api-key", BASE_URL],
  ["vertex-ai", "GOOGLE_VERTEX_BASE_URL"],
]);
const SYSTEM_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/GeminiCli",
  win32: "C:\\ProgramData\\gemini-cli",
};

/** It takes MCP servers only from files that are the user's or the system's, so none is wired in. */
export const gemini: Client = async (launch) => {
  const { args, env, cwd } = launch;
  const home = env.GEMINI_CLI_HOME || launch.home;
  const system =
    env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || join(SYSTEM_FOLDERS[process.platform] ?? "/etc/gemini-cli", "settings.json");
  const defaults = env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH || join(dirname(system), "system-defaults.json");
  const files = [defaults, join(home, ".gemini", "settings.json"), join(cwd, ".gemini", "settings.json"), system];
  const layers = await Promise.all(files.map((file) => readSettings(launch, file, "JSONC")));
  const login = settingIn(layers, "security", "auth", "selectedType");
  const variable = VARIABLE_BY_LOGIN.get(login);
  if (!variable) {
    const why = login ? `its login is "${login}", which has an API of its own` : "it has no login selected";
    const remedy = 'choose "Use Gemini API key" under /auth';
    throw new KeepfoldError("INVALID_OPTION", `Gemini CLI cannot use a proxy, since ${why}: ${remedy}`);
  }
  return {
    baseUrl: variable === BASE_URL ? await baseUrlOf(launch, home) : { doubt: "it uses Vertex AI" },
    point: async ({ url }) => ({ args, env: { [variable]: url } }),
  };
};

/** The process's variable, or else the one in the nearest `.env` file. */
async function baseUrlOf({ env, cwd, read }: Launch, home: string): Promise<Route["baseUrl"]> {
  if (env[BASE_URL] !== undefined) return env[BASE_URL] || ORIGINS.gemini;
  let isNearest = true;
  for (const folder of new Set([...upFrom(cwd), home])) {
    for (const file of [join(folder, ".gemini", ".env"), join(folder, ".env")]) {
      const text = await read(file);
      if (text === undefined) continue;
      const url = (parseEnv(text) as Env)[BASE_URL];
      if (url && isNearest && folder === home) return url;
      // Whether a project's file counts, or hides another, depends on trust and on flags.
      if (url) return { doubt: `${file} sets ${BASE_URL}, and may or may not be loaded` };
      isNearest = false;
    }
  }
  return ORIGINS.gemini;
}
