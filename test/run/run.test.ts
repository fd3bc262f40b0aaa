import { execFile } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, it, onTestFinished } from "vitest";
import { tryParse } from "../../src/transcript/json.js";
import { textOf } from "../support/checks.js";
import { toRequest } from "../support/conversation.js";
import { onEachDatabase, scratchFolder } from "../support/databases.js";
import { history } from "../support/recall.js";
import { startStrictProvider } from "../support/strict-provider/index.js";

const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const FAKE = new URL("fake-claude.mjs", import.meta.url);
const TOOL = "mcp__keepfold__keepfold_recall";

type Seen = { args: string[]; folder: string; [field: string]: unknown };

/** A home whose only `claude` is the fake one, set up for a mock whose model recalls wherever it is given a handle. */
async function setUp() {
  const home = scratchFolder();
  const provider = await startStrictProvider({
    reply({ history }) {
      const handle = /the handle (\S+)/.exec(textOf(history))?.[1];
      return handle ? { calls: [{ name: TOOL, input: { handle, query: "ann3found" } }] } : { text: "Done." };
    },
  });
  onTestFinished(() => provider.close());
  writeFileSync(join(home, "claude"), `#!${process.execPath}\nimport("${FAKE}");`, { mode: 0o755 });
  const BODY = join(home, "body.json");
  writeFileSync(BODY, JSON.stringify(toRequest("anthropic", history("ann"), { tools: ["lookup", TOOL] })));

  function run(args: string[], variables: object = {}) {
    const env = { HOME: home, PATH: home, ANTHROPIC_BASE_URL: provider.url, ...variables };
    let child!: ReturnType<typeof execFile>;
    const ended = new Promise<{ code: number | null; seen: Seen; stderr: string }>((resolve) => {
      child = execFile(process.execPath, [MAIN, "run", ...args], { cwd: home, env }, (_, stdout, stderr) =>
        resolve({ code: child.exitCode, seen: tryParse(stdout) as Seen, stderr }),
      );
    });
    return Object.assign(ended, { child });
  }
  return { home, provider, BODY, run };
}

onEachDatabase((fresh) => {
  it("folds a client's requests, lets it recall, and says what was saved", async () => {
    const { provider, BODY, run } = await setUp();
    const db = await fresh();
    const { code, seen, stderr } = await run(["--budget", "6k", "--", "claude"], { BODY, KEEPFOLD_DB: db });
    expect([code, provider.refusals]).toEqual([0, []]);
    expect(textOf(seen.recalled)).toMatch(/Matches in.*ann3found/s);
    expect(JSON.stringify([seen.args, seen.server])).not.toContain(db);
    expect(stderr).toMatch(/^keepfold: forwarding to .*\nkeepfold: 1 request, 1 fold: sent about .* \d\d% fewer\n$/);
    expect([seen.mode, existsSync(seen.folder)]).toEqual([0o700, false]);
  });
});

describe("keepfold run", () => {
  it("follows a settings file as Windows saves it, leaves it alone, and ignores the proxy's variable", async () => {
    const { home, provider, BODY, run } = await setUp();
    const file = join(home, ".claude", "settings.json");
    const bytes = Buffer.from(`\ufeff{"env":\r\n{"ANTHROPIC_BASE_URL":"${provider.url}/mine"}}`, "utf16le");
    mkdirSync(join(home, ".claude"));
    writeFileSync(file, bytes);
    const variables = { BODY, KEEPFOLD_UPSTREAM: `${provider.url}/other` };
    const { stderr } = await run(["--log-file", "log", "--", "claude"], variables);
    expect(provider.requests.map(({ path }) => path)).toEqual(["/mine/v1/messages"]);
    expect(stderr).toMatch(/1 request, 0 folds.*none saved/);
    expect(readFileSync(file)).toEqual(bytes);
    expect(readFileSync(join(home, "log"), "utf8")).toContain('"level":"info"');
  });

  it.each(["--no-mcp", "--no-originals", "--dry-run"])(
    "passes arguments and the exit code on, and with %s adds none",
    async (flag) => {
      const args = ["-p", "$(echo a) `b` 'c' *", "", "--help", "--", "--budget"];
      const { code, seen, stderr } = await (await setUp()).run([flag, "--", "claude", ...args], {
        EXIT: "7",
        no_proxy: "a.example",
      });
      expect([code, seen]).toEqual([7, { args, NO_PROXY: "a.example,127.0.0.1" }]);
      expect(stderr).toContain("no request to a model came through");
    },
  );

  it.each([
    ["SIGTERM", 143],
    ["SIGINT", 130],
  ] as const)("passes %s on, and cleans up", async (signal, expected) => {
    const running = (await setUp()).run(["--", "claude"], { WAIT: "1" });
    await once(running.child.stdout as NodeJS.ReadableStream, "data");
    running.child.kill(signal);
    const { code, seen } = await running;
    expect([code, existsSync(seen.folder)]).toEqual([expected, false]);
  });

  it.each([
    [["--", "claude"], { CLAUDE_CODE_USE_BEDROCK: "1" }, 2, "CLAUDE_CODE_USE_BEDROCK is set"],
    [["--", "vim"], {}, 2, "run knows claude, codex"],
    [["--", "codex"], {}, 1, "cannot start codex: it is not installed"],
    [["--", "./missing/claude"], {}, 1, "it is not installed"],
    [["--log-file", "missing/log", "--", "claude"], {}, 1, "missing/log"],
  ])("refuses %j %j", async (args, variables, expected, why) => {
    const { code, seen, stderr } = await (await setUp()).run(args, variables);
    expect([code, seen]).toEqual([expected, undefined]);
    expect(stderr).toContain(why);
  });
});
