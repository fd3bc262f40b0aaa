import { describe, expect, it } from "vitest";
import type { Env, Launch } from "../../src/run/client.js";
import { clientOf } from "../../src/run/clients.js";
import { upstreamOf } from "../../src/run/upstream.js";

// Nothing here connects or starts a client. The order of the layers is as the real clients were seen to have it.

interface SetUp {
  readonly files?: Record<string, string | object>;
  readonly env?: Env;
  /** What the client prints when it is asked. */
  readonly says?: string;
  readonly upstream?: string;
}

const PROXY = "http://127.0.0.1:1";
const at = (name: string) => `https://${name}.example/`;

async function plan(line: string, { files = {}, env = {}, says = "", upstream }: SetUp = {}) {
  const [name = "", ...args] = line.split(" ");
  const launch: Launch = {
    args,
    env,
    cwd: "/h/app",
    home: "/h",
    read: async (file) => (typeof files[file] === "object" ? JSON.stringify(files[file]) : files[file]),
    ask: async () => ({ stdout: says, stderr: "" }),
  };
  const route = await clientOf(name)(launch);
  const written: Record<string, string> = {};
  const write = async (file: string, text: string) => Object.assign(written, { [file]: text }) && `/private/${file}`;
  const { href } = upstreamOf(name, route, upstream);
  return { href, written, ...(await route.point({ url: PROXY, mcp: { command: "node", args: ["m.mjs"] }, write })) };
}

function routes(cases: [title: string, line: string, setUp: SetUp, expected: string | RegExp][]) {
  it.each(cases)("%s", async (_, line, setUp, expected) => {
    if (typeof expected === "string") expect((await plan(line, setUp)).href).toBe(expected);
    else await expect(plan(line, setUp)).rejects.toThrow(expected);
  });
}

describe("Claude Code", () => {
  const sets = (name: string) => ({ env: { ANTHROPIC_BASE_URL: at(name) } });
  const user = { "/h/.claude/settings.json": sets("user") };
  const project = { ...user, "/h/app/.claude/settings.json": sets("project") };
  const local = { ...project, "/h/app/.claude/settings.local.json": sets("local") };
  const trust = { "/h/.claude.json": { projects: { "/h/app": { hasTrustDialogAccepted: true } } } };
  const vertex = { files: { "/h/.claude/settings.json": { env: { CLAUDE_CODE_USE_VERTEX: 1 } } } };
  const profile = { "/h/.config/anthropic/configs/default.json": { base_url: at("profile") } };
  routes([
    ["goes to Anthropic by default", "claude", { env: { CLAUDE_CODE_USE_BEDROCK: "0" } }, "https://api.anthropic.com/"],
    ["obeys the variable", "/opt/claude", sets("env"), at("env")],
    ["puts .claude.json above it", "claude", { ...sets("env"), files: { "/h/.claude.json": sets("old") } }, at("old")],
    ["puts settings above it", "claude", { ...sets("env"), files: user }, at("user")],
    [
      "follows its folder",
      "claude",
      { env: { CLAUDE_CONFIG_DIR: "/c" }, files: { ...user, "/c/settings.json": sets("c") } },
      at("c"),
    ],
    ["puts a trusted project's above the user's", "claude", { files: { ...project, ...trust } }, at("project")],
    ["does not follow an untrusted project", "claude", { files: project }, /trust this folder/],
    ["puts local settings above those", "claude -p hi", { files: local }, at("local")],
    ["leaves out sources", "claude --setting-sources=user", { files: local }, at("user")],
    [
      "puts the flag above all",
      "claude --settings s.json",
      { files: { ...local, "/h/app/s.json": sets("flag") } },
      at("flag"),
    ],
    ["refuses a missing file", "claude --settings s.json", {}, /no settings file at \/h\/app\/s.json/],
    [
      "leaves policy alone",
      "claude",
      { files: { "/etc/claude-code/managed-settings.json": sets("it") }, upstream: at("x") },
      /nothing may override/,
    ],
    ["refuses Vertex", "claude", vertex, /CLAUDE_CODE_USE_VERTEX is set.*--upstream/],
    [
      "does not go round its network's proxy",
      "claude",
      { files: { "/h/.claude/settings.json": { env: { HTTPS_PROXY: at("p") } } } },
      /sets HTTPS_PROXY/,
    ],
    ["doubts a profile", "claude", { files: profile }, /profile has a base_url/],
    ["refuses to be left behind", "claude --bg", {}, /outlive/],
    ["keeps its key from another provider", "claude", { upstream: "openai" }, /must not go to api.openai.com/],
    ["keeps a gateway's key from Anthropic", "claude", { files: user, upstream: "anthropic" }, /must not go/],
    [
      "does not quote a broken file",
      "claude",
      { files: { "/h/.claude/settings.json": "sk-1" } },
      /settings.json is not valid JSON$/,
    ],
  ]);

  it("points another mode by its own variable, given an upstream", async () => {
    expect((await plan("claude", { ...vertex, upstream: at("v") })).env).toEqual({ ANTHROPIC_VERTEX_BASE_URL: PROXY });
  });

  it("overrides a setting in a private copy of the user's --settings", async () => {
    const { args, written } = await plan('claude --settings {"env":{"KEY":"secret"}} -p hi', { files: user });
    expect(args.slice(2)).toEqual(["--settings", "/private/settings.json", "-p", "hi"]);
    expect(JSON.parse(written["settings.json"] ?? "")).toEqual({ env: { KEY: "secret", ANTHROPIC_BASE_URL: PROXY } });
    const rules = { "/h/app/s.json": { permissions: { deny: ["Read(/keys/**)"] } } };
    await expect(plan("claude --settings s.json", { files: { ...user, ...rules } })).rejects.toThrow(/would lose/);
  });
});

describe("Codex", () => {
  const provider = (name: string) => `[model_providers.m]\nbase_url = "${at(name)}"\n`;
  const files = {
    "/h/.codex/config.toml": `model_provider = "m"\n${provider("user")}`,
    "/h/.codex/work.config.toml": provider("profile"),
    "/h/app/.codex/config.toml": provider("project"),
  };
  const chatgpt = { says: "Logged in using ChatGPT" };
  routes([
    ["goes to the API with a key", "codex", { says: "API key configured - ***" }, "https://api.openai.com/v1"],
    ["goes to ChatGPT with that login", "codex", chatgpt, "https://chatgpt.com/backend-api/codex"],
    [
      "prefers exec's own key",
      "codex exec hi",
      { ...chatgpt, env: { CODEX_API_KEY: "k" } },
      "https://api.openai.com/v1",
    ],
    ["needs a login", "codex", { says: "Not logged in" }, /codex login/],
    ["doubts a variable that it may ignore", "codex", { env: { OPENAI_BASE_URL: at("env") } }, /only some versions/],
    ["follows the user's provider, and not the project's", "codex", { files }, at("user")],
    ["follows a profile", "codex exec -p work", { files }, at("profile")],
    ["puts -c above it", `codex -pwork -c model_providers.m.base_url=${at("flag")}`, { files }, at("flag")],
    ["reads -c as TOML", `codex --config=model_providers.m={base_url="${at("toml")}"}`, { files }, at("toml")],
    ["can ignore the user's file", "codex exec --ignore-user-config", { files }, /codex login/],
    ["refuses a provider with no URL", "codex -c model_provider=amazon-bedrock", {}, /has no base_url/],
    ["adds the version to a bare upstream", "codex --oss", { upstream: at("local") }, `${at("local")}v1`],
  ]);

  it("overrides after the user's flags, and ahead of the prompt", async () => {
    const { args } = await plan("codex exec -c model=x -- -c", { files });
    expect(args.slice(0, 5)).toEqual(["exec", "-c", "model=x", "-c", `model_providers.m.base_url="${PROXY}"`]);
    expect(args.slice(-2)).toEqual(["--", "-c"]);
    expect(args).toContain('mcp_servers.keepfold.args=["m.mjs"]');
  });
});

describe("Gemini CLI", () => {
  const login = (type: string) => ({
    "/h/.gemini/settings.json": `// mine\n{"security":{"auth":{"selectedType":"${type}"}}}`,
  });
  const files = login("gemini-api-key");
  const dotenv = `GOOGLE_GEMINI_BASE_URL="${at("file")}"\r\n`;
  routes([
    ["goes to Google by default", "gemini", { files }, "https://generativelanguage.googleapis.com/"],
    ["reads the user's .env", "gemini", { files: { ...files, "/h/.gemini/.env": dotenv } }, at("file")],
    [
      "puts the variable above it",
      "gemini",
      { files: { ...files, "/h/.env": dotenv }, env: { GOOGLE_GEMINI_BASE_URL: at("env") } },
      at("env"),
    ],
    ["doubts a project's .env", "gemini", { files: { ...files, "/h/app/.env": dotenv } }, /may or may not/],
    ["refuses Vertex", "gemini", { files: login("vertex-ai") }, /Vertex AI/],
    ["refuses a Google login", "gemini", { files: login("oauth-personal") }, /an API of its own/],
  ]);
});

describe("opencode", () => {
  const says = JSON.stringify({ model: "own/m", provider: { own: { options: { baseURL: at("own") } } } });
  const recent = { "/h/.local/state/opencode/model.json": { recent: [{ providerID: "openai" }] } };
  const oauth = { "/h/.local/share/opencode/auth.json": { openai: { type: "oauth" } } };
  routes([
    ["follows its model's provider", "opencode", { says }, at("own")],
    ["follows -m", "opencode run -m anthropic/m", { says }, "https://api.anthropic.com/v1"],
    [
      "follows the last model",
      "opencode",
      { says: "{}", files: recent, env: { OPENAI_BASE_URL: at("env") } },
      at("env"),
    ],
    ["needs a provider", "opencode", { says: "{}" }, /give it -m/],
    ["needs its URL", "opencode -m other/m", { says }, /no options.baseURL/],
    ["refuses a subscription", "opencode -m openai/m", { says, files: oauth }, /chooses the address/],
    ["refuses another folder", "opencode run --dir ../b", { says }, /start keepfold in that folder/],
  ]);

  it("points one provider, and keeps the user's inline settings", async () => {
    const inline = { provider: { own: { options: { apiKey: "k" } }, other: {} } };
    const { env } = await plan("opencode", { says, env: { OPENCODE_CONFIG_CONTENT: JSON.stringify(inline) } });
    expect(JSON.parse(env?.OPENCODE_CONFIG_CONTENT ?? "")).toEqual({
      provider: { own: { options: { apiKey: "k", baseURL: PROXY } }, other: {} },
      mcp: { keepfold: { type: "local", command: ["node", "m.mjs"] } },
    });
  });
});

describe("pi", () => {
  const providers = { own: { baseUrl: at("own") }, mixed: { baseUrl: at("a"), models: [{ baseUrl: at("b") }] } };
  const files = { "/h/.pi/agent/settings.json": { defaultProvider: "own" }, "/h/.pi/agent/models.json": { providers } };
  routes([
    ["follows its default provider", "pi", { files }, at("own")],
    ["follows --model", "pi --model openai/m", { files }, "https://api.openai.com/v1"],
    ["refuses a provider with two URLs", "pi --provider mixed", { files }, /one baseUrl/],
    ["needs a provider", "pi", {}, /give it --provider/],
  ]);

  it.each([
    [at("own"), [["own", { baseUrl: PROXY }]]],
    [at("moved"), []],
  ])("takes over a provider that is at %s only if it was expected there", async (baseUrl, expected) => {
    const { written } = await plan("pi", { files });
    const extension = await import(`data:text/javascript,${encodeURIComponent(written["keepfold.js"] ?? "")}`);
    const registered: unknown[] = [];
    const modelRegistry = { getAll: () => [{ provider: "own", baseUrl }] };
    extension.default({
      on: (_: string, start: (...args: unknown[]) => void) => start({}, { modelRegistry }),
      registerProvider: (...args: unknown[]) => registered.push(args),
    });
    expect(registered).toEqual(expected);
  });
});
