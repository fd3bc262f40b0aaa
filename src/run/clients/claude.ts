import { existsSync } from "node:fs";
import { join } from "node:path";
import { KeepfoldError } from "../../error.js";
import { RECALL_TOOL } from "../../plan/shorten.js";
import { switchIn, takeFlag } from "../args.js";
import type { Client, Route, Wiring } from "../client.js";
import { valueAt, withValue } from "../settings.js";
import { ORIGINS } from "../upstream.js";
import { type Layer, layersOf, MANAGED, profileUrl, trustsFolder } from "./claude-settings.js";

/** Each switch that sends requests elsewhere, with the variable that then holds the base URL. */
const MODES = Object.entries({
  CLAUDE_CODE_USE_BEDROCK: "ANTHROPIC_BEDROCK_BASE_URL",
  CLAUDE_CODE_USE_VERTEX: "ANTHROPIC_VERTEX_BASE_URL",
  CLAUDE_CODE_USE_FOUNDRY: "ANTHROPIC_FOUNDRY_BASE_URL",
  CLAUDE_CODE_USE_MANTLE: "ANTHROPIC_BEDROCK_MANTLE_BASE_URL",
  CLAUDE_CODE_USE_ANTHROPIC_AWS: "ANTHROPIC_AWS_BASE_URL",
  CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD: "ANTHROPIC_GOOGLE_CLOUD_BASE_URL",
  CLAUDE_CODE_USE_GATEWAY: "ANTHROPIC_BASE_URL",
  ANTHROPIC_UNIX_SOCKET: "ANTHROPIC_BASE_URL",
});
const NETWORK_PROXIES = ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"];

export const claude: Client = async (launch) => {
  const detached = switchIn(launch.args, "--bg", "--background", "--tmux", "--desktop", "--cloud");
  if (detached) throw refusal(`with ${detached} the session would outlive its proxy: use \`keepfold proxy\``);
  const layers = await layersOf(launch);
  const setterOf = (name: string) => layers.findLast(({ settings }) => valueAt(settings, "env", name) !== undefined);
  const variable = (name: string) => String(valueAt(setterOf(name)?.settings, "env", name) ?? launch.env[name] ?? "");
  const [mode, name = "ANTHROPIC_BASE_URL"] =
    MODES.find(([each]) => !/^(?:|0|false|no|off)$/i.test(variable(each))) ?? [];
  const setter = setterOf(name);
  if (setter?.scope === "managed") throw refusal(`${setter.file} sets ${name}, which nothing may override`);
  // The outgoing requests are now keepfold's, and must not go round a proxy that the user relies on.
  const unshared = NETWORK_PROXIES.find((each) => variable(each) !== (launch.env[each] ?? ""));
  if (unshared) throw refusal(`${setterOf(unshared)?.file} sets ${unshared}: give keepfold the same variable`);

  async function baseUrl(): Promise<Route["baseUrl"]> {
    if (mode) return { doubt: `${mode} is set` };
    if ((setter?.scope === "project" || setter?.scope === "local") && !trustsFolder(launch, layers)) {
      return { doubt: `${setter.file} sets ${name}, and Claude Code has not been told to trust this folder` };
    }
    if (variable(name)) return variable(name);
    const inProfile = await profileUrl(launch, variable);
    if (!inProfile || inProfile === ORIGINS.anthropic) return ORIGINS.anthropic;
    return { doubt: "an Anthropic profile has a base_url, which counts only for some kinds of login" };
  }

  return {
    baseUrl: await baseUrl(),
    async point(wiring) {
      // Only a setting that was found is overridden. One that was missed then bypasses the proxy, which is the safe way to be wrong.
      const args = setter ? await withSetting(launch.args, layers, name, wiring) : launch.args;
      return { args: [...(await mcpFlags(wiring)), ...args], env: { [name]: wiring.url } };
    },
  };
};

const refusal = (why: string) => new KeepfoldError("INVALID_OPTION", why);

/** Only the last `--settings` counts, so the user's own are copied into ours. */
async function withSetting(args: readonly string[], layers: readonly Layer[], name: string, { url, write }: Wiring) {
  const { file, settings } = layers.find(({ scope }) => scope === "flag") as Layer;
  if (file !== "--settings" && /\b(?:Read|Edit|Write)\(\/(?!\/)/.test(JSON.stringify(settings.permissions ?? ""))) {
    throw refusal(`${file} has rules for paths beside it, which a copy would lose: start those paths with //`);
  }
  const copy = await write("settings.json", JSON.stringify(withValue(settings, ["env", name], url)));
  return ["--settings", copy, ...takeFlag(args, "--settings").rest];
}

async function mcpFlags({ mcp, write }: Wiring): Promise<string[]> {
  // Where an organisation lists the servers, Claude Code takes no others.
  if (!mcp || existsSync(join(MANAGED, "managed-mcp.json"))) return [];
  const file = await write("mcp.json", JSON.stringify({ mcpServers: { keepfold: { ...mcp, alwaysLoad: true } } }));
  // Without the equals sign, each would take the prompt for another value.
  return [`--mcp-config=${file}`, `--allowedTools=mcp__keepfold__${RECALL_TOOL}`];
}
