import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { KeepfoldError } from "../../error.js";
import { asArray, asObject, isObject, tryParse } from "../../transcript/json.js";
import { flagIn, switchIn } from "../args.js";
import type { Client, Launch, Route } from "../client.js";
import { parseSettings, readSettings, settingIn, valueAt, withValue } from "../settings.js";
import { ORIGINS } from "../upstream.js";

const DEFAULTS = new Map([
  ["anthropic", { url: `${ORIGINS.anthropic}/v1`, variable: "ANTHROPIC_BASE_URL" }],
  ["openai", { url: `${ORIGINS.openai}/v1`, variable: "OPENAI_BASE_URL" }],
  ["google", { url: `${ORIGINS.gemini}/v1beta`, variable: "" }],
]);

/** One provider is pointed at the proxy. Models of any other go where they always did. */
export const opencode: Client = async (launch) => {
  const { args, env, home } = launch;
  const config = await configOf(launch);
  const provider = await providerOf(launch, config);
  const data = join(env.XDG_DATA_HOME || join(home, ".local", "share"), "opencode");
  const logins = await readSettings(launch, join(data, "auth.json"), "JSON");

  function baseUrl(): Route["baseUrl"] {
    const own = valueAt(config, "provider", provider);
    const known = DEFAULTS.get(provider);
    if (valueAt(logins, provider, "type") === "oauth") return { doubt: `its login to ${provider} chooses the address` };
    if (settingIn([own], "options", "baseURL")) return settingIn([own], "options", "baseURL");
    const models = Object.values(asObject(valueAt(own, "models")));
    const hasOtherUrl = valueAt(own, "api") || models.some((model) => valueAt(model, "provider", "api"));
    if (!known || hasOtherUrl) return { doubt: `the provider "${provider}" has no options.baseURL` };
    return env[known.variable] || known.url;
  }

  return {
    baseUrl: baseUrl(),
    versionPath: provider === "google" ? "/v1beta" : "/v1",
    async point({ url, mcp }) {
      const given = parseSettings(env.OPENCODE_CONFIG_CONTENT ?? "", "JSONC", "OPENCODE_CONFIG_CONTENT");
      const pointed = withValue(given, ["provider", provider, "options", "baseURL"], url);
      const server = mcp && { type: "local", command: [mcp.command, ...mcp.args] };
      const content = server ? withValue(pointed, ["mcp", "keepfold"], server) : pointed;
      return { args, env: { OPENCODE_CONFIG_CONTENT: JSON.stringify(content) } };
    },
  };
};

/** It has many layers, some of them remote or made by plugins, and prints what they add up to. */
async function configOf({ args, cwd, ask }: Launch): Promise<unknown> {
  const isFolder = (arg: string) =>
    arg !== "run" && statSync(resolve(cwd, arg), { throwIfNoEntry: false })?.isDirectory();
  const folder = flagIn(args, "--dir") ?? args.slice(0, 1).find(isFolder);
  if (resolve(cwd, folder ?? "") !== cwd) {
    throw new KeepfoldError("INVALID_OPTION", `${folder} may have settings of its own: start keepfold in that folder`);
  }
  const config = tryParse((await ask(["debug", "config", ...(switchIn(args, "--pure") ? ["--pure"] : [])])).stdout);
  if (isObject(config)) return config;
  throw new KeepfoldError("INVALID_INPUT", "cannot read the client's settings: `opencode debug config` fails");
}

async function providerOf(launch: Launch, config: unknown): Promise<string> {
  const model = flagIn(launch.args, "-m", "--model") || settingIn([config], "model");
  const state = join(launch.env.XDG_STATE_HOME || join(launch.home, ".local", "state"), "opencode", "model.json");
  const [last] = model ? [] : asArray((await readSettings(launch, state, "JSON")).recent);
  const provider = model.split("/")[0] || settingIn([last], "providerID");
  if (provider) return provider;
  throw new KeepfoldError("INVALID_OPTION", "cannot tell which provider opencode will use: give it -m provider/model");
}
