import { join } from "node:path";
import { KeepfoldError } from "../../error.js";
import { asArray, asObject } from "../../transcript/json.js";
import { flagIn } from "../args.js";
import type { Client, Route } from "../client.js";
import { readSettings, settingIn, valueAt } from "../settings.js";
import { ORIGINS } from "../upstream.js";

const DEFAULTS = new Map([
  ["anthropic", ORIGINS.anthropic],
  ["openai", `${ORIGINS.openai}/v1`],
  ["google", `${ORIGINS.gemini}/v1beta`],
]);

/** One provider is pointed at the proxy, by an extension. pi has no MCP. */
export const pi: Client = async (launch) => {
  const { args, env, cwd, home } = launch;
  const folder = env.PI_CODING_AGENT_DIR?.replace(/^~(?=\/|$)/, home) || join(home, ".pi", "agent");
  const read = (...path: string[]) => readSettings(launch, join(...path), "JSONC");
  const settings = [await read(folder, "settings.json"), await read(cwd, ".pi", "settings.json")];
  const provider =
    flagIn(args, "--provider") ||
    /^([^/]+)\//.exec(flagIn(args, "--model") ?? "")?.[1] ||
    settingIn(settings, "defaultProvider");
  if (!provider)
    throw new KeepfoldError("INVALID_OPTION", "cannot tell which provider pi will use: give it --provider");

  const own = asObject(valueAt(await read(folder, "models.json"), "providers", provider));
  const shared = settingIn([own], "baseUrl") || DEFAULTS.get(provider);
  const urls = new Set([shared, ...asArray(own.models).map((model) => settingIn([model], "baseUrl") || shared)]);
  const baseUrl: Route["baseUrl"] = (urls.size === 1 && shared) || {
    doubt: `models.json does not give the provider "${provider}" one baseUrl`,
  };
  const isAnthropic = provider === "anthropic" || own.api === "anthropic-messages";
  return {
    baseUrl,
    versionPath: isAnthropic ? undefined : provider === "google" ? "/v1beta" : "/v1",
    async point({ url, write }) {
      const expected = typeof baseUrl === "string" ? baseUrl : undefined;
      return { args: ["--extension", await write("keepfold.js", extension({ provider, expected, url })), ...args] };
    },
  };
};

/** Another extension may have given the provider another address, and a key for it. It is then left alone. */
const extension = (route: object) => `const { provider, expected, url } = ${JSON.stringify(route)};
export default (pi) =>
  pi.on("session_start", (_, { modelRegistry }) => {
    const models = modelRegistry.getAll().filter((model) => model.provider === provider);
    if (!expected || models.every(({ baseUrl }) => baseUrl === expected)) pi.registerProvider(provider, { baseUrl: url });
  });
`;
