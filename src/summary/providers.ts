import { KeepfoldError } from "../error.js";
import { callAiSdk, OLLAMA, outputFor } from "./ai-sdk-model.js";
import type { Model } from "./model.js";
import type { AiSdkModel, SummarizerOptions } from "./types.js";

interface Provider {
  readonly baseURL?: string;
  /** Where its key may be found. Servers that anyone can run have none, so no vendor's key ever reaches them. */
  readonly variables?: readonly string[];
  readonly traits?: Pick<Model, "window" | "mayTruncate">;
  load(name: string, settings: { baseURL: string; apiKey: string; fetch: typeof fetch }): Promise<AiSdkModel>;
}

const RESPONSES_ONLY = /codex|-pro\b/;

const google: Provider = {
  baseURL: "https://generativelanguage.googleapis.com/v1beta",
  variables: ["GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY"],
  load: async (name, settings) => (await import("@ai-sdk/google")).createGoogleGenerativeAI(settings)(name),
};

const loadCompatible: Provider["load"] = async (name, settings) => {
  const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
  return createOpenAICompatible({ ...settings, name: "compatible", includeUsage: true })(name);
};

const PROVIDERS: Record<string, Provider> = {
  openai: {
    baseURL: "https://api.openai.com/v1",
    variables: ["OPENAI_API_KEY"],
    async load(name, settings) {
      const openai = (await import("@ai-sdk/openai")).createOpenAI(settings);
      // Chat Completions where possible, since more gateways serve it.
      return RESPONSES_ONLY.test(name) ? openai.responses(name) : openai.chat(name);
    },
  },
  anthropic: {
    baseURL: "https://api.anthropic.com/v1",
    variables: ["ANTHROPIC_API_KEY"],
    load: async (name, settings) => (await import("@ai-sdk/anthropic")).createAnthropic(settings)(name),
  },
  google,
  gemini: google,
  ollama: { baseURL: "http://localhost:11434/v1", traits: OLLAMA, load: loadCompatible },
  "openai-compatible": { traits: { mayTruncate: true }, load: loadCompatible },
};

// A redirect would carry the key and the conversation to a host that nobody chose.
const fetchDirectly: typeof fetch = (input, init) => fetch(input, { ...init, redirect: "manual" });

/** The model that `provider:model` names. Its package is loaded by the first call. */
export function fromString(id: string, options: Pick<SummarizerOptions, "baseURL" | "apiKey">): Model {
  const [, prefix = "", name = ""] = /^([^:]+):(\S+)$/.exec(id) ?? [];
  const provider = Object.hasOwn(PROVIDERS, prefix) ? PROVIDERS[prefix] : undefined;
  if (!provider) {
    const known = Object.keys(PROVIDERS).join(", ");
    throw new KeepfoldError("INVALID_OPTION", `the summarizer must be provider:model, with one of ${known}`);
  }
  // Always explicit, or the packages would take a host from the environment, which may be keepfold's own proxy.
  const base = options.baseURL ?? provider.baseURL;
  if (!base) throw new KeepfoldError("INVALID_OPTION", `an ${prefix} summarizer needs a \`baseURL\``);
  const url = new URL(base);
  if (url.pathname === "/") url.pathname = provider.baseURL ? new URL(provider.baseURL).pathname : "/v1";

  const { variables = [] } = provider;
  const apiKey = (options.apiKey ?? variables.map((variable) => process.env[variable]).find(Boolean) ?? "").trim();
  if (!apiKey && variables.length > 0 && !options.baseURL) {
    throw new KeepfoldError("INVALID_OPTION", `the ${prefix} summarizer needs an \`apiKey\` or ${variables[0]}`);
  }
  const settings = { baseURL: url.href, apiKey, fetch: fetchDirectly };
  return {
    name,
    ...provider.traits,
    apiKey,
    outputFor,
    call: async (call) => callAiSdk(await provider.load(name, settings), call),
  };
}
