import { join } from "node:path";
import { parse as parseToml } from "smol-toml";
import { KeepfoldError } from "../../error.js";
import type { JsonObject } from "../../transcript/json.js";
import { endOfFlags, flagIn, switchIn, takeFlag } from "../args.js";
import type { Client, Launch, Route, Wiring } from "../client.js";
import { readSettings, settingIn, valueAt, withValue } from "../settings.js";
import { ORIGINS } from "../upstream.js";

const MANAGED = "/etc/codex/managed_config.toml";
const CHATGPT = "https://chatgpt.com/backend-api";

export const codex: Client = async (launch) => {
  const { args, env } = launch;
  const remote = switchIn(args, "--remote", "--cloud");
  if (remote) throw new KeepfoldError("INVALID_OPTION", `with ${remote} the requests are not made from here`);
  const managed = await readSettings(launch, MANAGED, "TOML");
  const layers = [...(await layersOf(launch)), managed];
  const provider = settingIn(layers, "model_provider") || "openai";
  const isLocal = switchIn(args, "--oss") || provider === "ollama" || provider === "lmstudio";
  const key = provider === "openai" ? ["openai_base_url"] : ["model_providers", provider, "base_url"];
  if (valueAt(managed, ...key)) throw new KeepfoldError("INVALID_OPTION", `${MANAGED} sets the base URL for good`);
  if (provider.includes(".")) throw new KeepfoldError("INVALID_OPTION", `-c cannot name the provider "${provider}"`);

  async function baseUrl(): Promise<Route["baseUrl"]> {
    if (isLocal) return env.CODEX_OSS_BASE_URL || { doubt: "it uses a local model" };
    if (settingIn(layers, ...key)) return settingIn(layers, ...key);
    if (provider !== "openai") return { doubt: `the provider "${provider}" has no base_url` };
    if (env.OPENAI_BASE_URL) return { doubt: "OPENAI_BASE_URL is set, which only some versions obey" };
    if (env.CODEX_API_KEY && switchIn(args, "exec", "e")) return `${ORIGINS.openai}/v1`;
    // The login may be in the system's keyring.
    const { stdout, stderr } = await launch.ask(["login", "status"]);
    if (/^(?:API key configured|Logged in using an API key)/m.test(stdout + stderr)) return `${ORIGINS.openai}/v1`;
    if (!/^Logged in using ChatGPT/m.test(stdout + stderr)) return { doubt: "it has no login: run `codex login`" };
    const backend = settingIn(layers, "chatgpt_base_url").replace(/\/$/, "") || CHATGPT;
    return backend === CHATGPT ? `${CHATGPT}/codex` : { doubt: "chatgpt_base_url is set" };
  }

  return {
    baseUrl: await baseUrl(),
    versionPath: "/v1",
    async point({ url, mcp }) {
      const settings = [...(isLocal ? [] : [`${key.join(".")}="${url}"`]), ...serverSettings(mcp, launch)];
      // Last, so that they override the user's own.
      const pointed = args.toSpliced(endOfFlags(args), 0, ...settings.flatMap((setting) => ["-c", setting]));
      return { args: pointed, env: isLocal ? { CODEX_OSS_BASE_URL: url } : {} };
    },
  };
};

/** Weakest first. A project's own file has no say in the provider. */
async function layersOf(launch: Launch): Promise<unknown[]> {
  const { args, env, home } = launch;
  const folder = env.CODEX_HOME || join(home, ".codex");
  const read = (file: string) => readSettings(launch, file, "TOML");
  const files = [await read("/etc/codex/config.toml")];
  if (!switchIn(args, "--ignore-user-config")) files.push(await read(join(folder, "config.toml")));
  const overrides = takeFlag(args, "-c", "--config").values.map(overrideOf);
  const profile = flagIn(args, "-p", "--profile") ?? settingIn([...files, ...overrides], "profile");
  if (!profile) return [...files, ...overrides];
  // Older versions keep profiles in the main file.
  const tables = files.map((file) => valueAt(file, "profiles", profile));
  return [...files, ...tables, await read(join(folder, `${profile}.config.toml`)), ...overrides];
}

/** `a.b=value`, where the value is TOML or else plain text. */
function overrideOf(text: string): JsonObject {
  const [key = "", value = ""] = text.split(/=(.*)/s).map((part) => part.trim());
  try {
    return withValue({}, key.split("."), parseToml(`value = ${value}`).value);
  } catch {
    return withValue({}, key.split("."), value);
  }
}

function serverSettings(mcp: Wiring["mcp"], { env }: Launch): string[] {
  if (!mcp) return [];
  const server = {
    ...mcp,
    // Otherwise the first request of a resumed session may lack the tool, and be folded again without it.
    required: true,
    // Codex hands a server only the variables that are named, and PostgreSQL's driver reads these.
    env_vars: Object.keys(env).filter((name) => /^PG[A-Z]+$/.test(name)),
    // As a tool of its own from the start, and not one to search for or to call from a script.
    omit_tools_from: ["deferred", "code_mode"],
  };
  return Object.entries(server).map(([key, value]) => `mcp_servers.keepfold.${key}=${JSON.stringify(value)}`);
}
