// How each client is set up to use the mock at `url`, in its own files, and how the scripted model calls its tools.
const platform = `linux-${process.arch}`;
const json = JSON.stringify;

export const CLIENTS = {
  claude: {
    package: "@anthropic-ai/claude-code",
    executable: `@anthropic-ai/claude-code-${platform}/claude`,
    env: { ANTHROPIC_API_KEY: "dummy", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
    setUps: [
      (url) => ({ env: { ANTHROPIC_BASE_URL: url }, files: { ".claude/settings.json": "{}" } }),
      // The variable is a decoy, since the settings file beats it.
      (url) => ({
        env: { ANTHROPIC_BASE_URL: `${url}/decoy` },
        files: { ".claude/settings.json": json({ env: { ANTHROPIC_BASE_URL: url } }) },
      }),
    ],
    args: (prompt, resumes) => [...(resumes ? ["--continue"] : []), "-p", prompt],
    read: (file_path) => ({ name: "Read", input: { file_path } }),
    recall: (input) => ({ name: "mcp__keepfold__keepfold_recall", input }),
  },
  codex: {
    package: "@openai/codex",
    executable: ".bin/codex",
    setUps: [
      (url) => ({
        files: {
          ".codex/config.toml": `openai_base_url = "${url}/v1"\n`,
          ".codex/auth.json": json({ auth_mode: "apikey", OPENAI_API_KEY: "dummy" }),
        },
      }),
      (url) => ({
        env: { MOCK_KEY: "dummy" },
        files: {
          ".codex/config.toml": `model_provider = "mock"\n[model_providers.mock]\nname = "mock"\nbase_url = "${url}/v1"\nenv_key = "MOCK_KEY"\n`,
        },
      }),
    ],
    args: (prompt, resumes) => ["exec", "--skip-git-repo-check", ...(resumes ? ["resume", "--last"] : []), prompt],
    read: (file) => ({ name: "exec", input: `text((await tools.exec_command({ cmd: "cat ${file}" })).output)` }),
    recall: (input) => ({ name: "keepfold_recall", namespace: "mcp__keepfold", input }),
  },
  gemini: {
    package: "@google/gemini-cli",
    executable: ".bin/gemini",
    env: { GEMINI_API_KEY: "dummy", GEMINI_CLI_TRUST_WORKSPACE: "true" },
    setUps: [
      (url, [command, ...args]) => ({
        files: {
          ".gemini/.env": `GOOGLE_GEMINI_BASE_URL=${url}\n`,
          ".gemini/settings.json": json({
            security: { auth: { selectedType: "gemini-api-key" } },
            mcpServers: { keepfold: { command, args: [...args, "mcp"], trust: true } },
          }),
        },
      }),
    ],
    args: (prompt, resumes) => [...(resumes ? ["--resume", "latest"] : []), "-m", "gemini-2.5-pro", "-p", prompt],
    read: (file_path) => ({ name: "read_file", input: { file_path } }),
    recall: (input) => ({ name: "mcp_keepfold_keepfold_recall", input }),
  },
  opencode: {
    package: "opencode-ai",
    executable: `opencode-${platform}/bin/opencode`,
    env: { ANTHROPIC_API_KEY: "dummy", OPENCODE_DISABLE_AUTOUPDATE: "1", OPENCODE_DISABLE_MODELS_FETCH: "1" },
    setUps: [
      (url) => ({
        files: {
          ".config/opencode/opencode.json": json({
            $schema: "https://opencode.ai/config.json",
            model: "anthropic/claude-sonnet-4-5",
            provider: { anthropic: { options: { baseURL: `${url}/v1` } } },
          }),
        },
      }),
    ],
    args: (prompt, resumes) => ["run", "--pure", ...(resumes ? ["--continue"] : []), prompt],
    read: (filePath) => ({ name: "read", input: { filePath } }),
    recall: (input) => ({ name: "keepfold_keepfold_recall", input }),
  },
  pi: {
    package: "@mariozechner/pi-coding-agent",
    executable: ".bin/pi",
    env: { PI_OFFLINE: "1", PI_TELEMETRY: "0" },
    setUps: [
      (url) => ({
        files: {
          ".pi/agent/settings.json": json({ defaultProvider: "mock", defaultModel: "m" }),
          ".pi/agent/models.json": json({
            providers: {
              mock: { baseUrl: `${url}/v1`, api: "openai-completions", apiKey: "dummy", models: [{ id: "m" }] },
            },
          }),
        },
      }),
    ],
    args: (prompt, resumes) => [...(resumes ? ["--continue"] : []), "-p", prompt],
    read: (path) => ({ name: "read", input: { path } }),
  },
};
