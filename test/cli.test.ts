import { execFile } from "node:child_process";
import { mkdtemp, readdir, readFile, rm, truncate, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { it as base, describe, expect } from "vitest";
import { textOf } from "./support/checks.js";
import { listOf, prose, step, toRequest, user } from "./support/conversation.js";
import { reads } from "./support/fixtures.js";
import { recount } from "./support/recount.js";
import { violations } from "./support/wire-rules.js";

const MAIN = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const script = [user("Find out why the export is slow."), ...reads(40)];
const request = toRequest("openai-chat", script, { system: "Be brief.", tools: ["Read"] });
const small = toRequest("openai-chat", [user("Grüße, 世界 🚀")]);

type Run = { code: number; stdout: string; stderr: string };

/** A folder that holds `in.json`, and the command to run in it with no variables but the given ones. */
function workspace(cwd: string) {
  return {
    write: (name: string, content: string | Buffer) => writeFile(join(cwd, name), content),
    read: (name: string) => readFile(join(cwd, name), "utf8"),
    grow: (name: string, bytes: number) => truncate(join(cwd, name), bytes),
    files: () => readdir(cwd),
    run: (args: string, { stdin = "" as string | Buffer, env = {} } = {}) =>
      new Promise<Run>((resolve) => {
        const child = execFile(
          process.execPath,
          [MAIN, ...args.split(" ").filter(Boolean)],
          { cwd, env },
          (_, stdout, stderr) => resolve({ code: child.exitCode ?? -1, stdout, stderr }),
        );
        child.stdin?.on("error", () => {}).end(stdin);
      }),
  };
}

const it = base.extend<{ cli: ReturnType<typeof workspace> }>({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern
  async cli({}, use) {
    const folder = await mkdtemp(join(tmpdir(), "keepfold-"));
    await writeFile(join(folder, "in.json"), JSON.stringify(request));
    await use(workspace(folder));
    await rm(folder, { recursive: true });
  },
});

function expectOneLine({ code, stdout, stderr }: Run, exit: number, cause: RegExp) {
  expect({ code, stdout }).toEqual({ code: exit, stdout: "" });
  expect(stderr).toMatch(/^keepfold: [^\n]+\n$/);
  expect(stderr).toMatch(cause);
}

describe.concurrent("compact", () => {
  it("writes the request to standard output and a report to standard error", async ({ cli }) => {
    const { code, stdout, stderr } = await cli.run("compact in.json --budget 3k --pin Never-push --pin Be-kind");
    expect(code).toBe(0);
    expect(violations("openai-chat", JSON.parse(stdout))).toEqual([]);
    expect(recount(JSON.parse(stdout))).toBeLessThanOrEqual(3000);
    expect(stdout).toMatch(/Never-push.*Be-kind/);
    expect(stderr).toMatch(/before .*after .*budget .*3,000 tokens.*folded/s);
  });

  it("reads standard input, and hands back a request that fits as it came", async ({ cli }) => {
    const { stdout, stderr } = await cli.run("compact -", { stdin: JSON.stringify(small) });
    expect(stdout).toBe(`${JSON.stringify(small)}\n`);
    expect(stderr).toContain("Nothing to fold");
  });

  it("writes the request, report and fold to files, and goes on from that fold", async ({ cli }) => {
    const args = "compact in.json -b 3k -q -o out.json --report report.json --fold fold.json";
    expect(await cli.run(args)).toEqual({ code: 0, stdout: "", stderr: "" });
    const first = await cli.read("out.json");
    await cli.run(args);
    expect(await cli.read("out.json")).toBe(first);
    expect(JSON.parse(await cli.read("report.json"))).toMatchObject({ outcome: "reused", budget: 3000 });
    expect(await cli.files()).toEqual(["fold.json", "in.json", "out.json", "report.json"]);
  });

  it("turns a session log into a request", async ({ cli }) => {
    const lines = listOf(toRequest("anthropic", script)).map((message, n) => {
      const link = { uuid: `u${n}`, parentUuid: n > 0 ? `u${n - 1}` : null, sessionId: "s" };
      return JSON.stringify({ type: message.role, ...link, message: { ...message, id: `m${n}` } });
    });
    const { stdout, stderr } = await cli.run("compact - -b 3k", { stdin: lines.join("\r\n") });
    expect(stderr).toContain("log as anthropic");
    expect(violations("anthropic", JSON.parse(stdout))).toEqual([]);
    expect(textOf(JSON.parse(stdout))).toContain("why the export is slow");
  });

  it("takes flags from the environment, where the command line wins and 0 is off", async ({ cli }) => {
    const env = { KEEPFOLD_BUDGET: "2,500", KEEPFOLD_MODEL: "gpt-4o", KEEPFOLD_QUIET: "0" };
    const { stderr } = await cli.run("compact in.json --model gpt-5", { env });
    expect(stderr).toMatch(/gpt-5.*2,500 tokens/s);
  });

  const withBom = `\ufeff${JSON.stringify(small)}`;
  it.for([
    ["UTF-8", Buffer.from(withBom)],
    ["UTF-16LE", Buffer.from(withBom, "utf16le")],
    ["UTF-16BE", Buffer.from(withBom, "utf16le").swap16()],
  ] as const)("reads %s with a byte order mark", async ([, stdin], { cli }) => {
    expect(JSON.parse((await cli.run("compact - -b 1k", { stdin })).stdout)).toEqual(small);
  });

  const LONG = "12345678901234567891";
  it.for(["anthropic", "openai-chat"] as const)(
    "keeps whole numbers past 2^53 in %s, in a call that it cuts",
    async (format, { cli }) => {
      const newest = step({ calls: [{ name: "Write", args: { id: 777_777, content: prose(1, 4000) }, result: "ok" }] });
      const stdin = JSON.stringify({ seed: 777_777, ...toRequest(format, [...script, newest]) }).replaceAll(
        "777777",
        LONG,
      );
      const { stdout } = await cli.run("compact - -b 2k", { stdin });
      expect(stdout).toContain("cut by keepfold");
      expect(stdout).toContain(`"seed":${LONG},`);
      expect(stdout.replaceAll("\\", "")).toContain(`"id":${LONG},`);
      expect(stdout).not.toContain("\ufdd0");
    },
  );
});

describe.concurrent("inspect", () => {
  it("shows what fills the context, with bars and no escapes from the transcript", async ({ cli }) => {
    const calls = [{ name: "Bash\x1b[2J", args: {}, result: `\x1b]0;title\x07${prose(1, 900)}` }];
    const { code, stdout } = await cli.run("inspect -", {
      stdin: JSON.stringify(toRequest("gemini", [...script, step({ calls })])),
    });
    expect(code).toBe(0);
    expect(stdout).toMatch(/By role\n +tool results .*█.*By tool.*\n +Read .*40 calls.*Largest messages\n +#82 /s);
    expect(stdout).not.toContain("\x1b");
  });

  it("prints JSON whose shares add up, with the faults that it found", async ({ cli }) => {
    const stdin = JSON.stringify({ ...request, messages: request.messages.toSpliced(3, 1) });
    const { total, byRole, largest, faults } = JSON.parse(
      (await cli.run("inspect - --json --top 3", { stdin })).stdout,
    );
    expect(byRole.reduce((sum: number, { tokens }: { tokens: number }) => sum + tokens, 0)).toBe(total.tokens);
    expect(total.precision).toBe("exact");
    expect(largest).toHaveLength(3);
    expect(faults).toEqual([{ index: 2, fault: "unanswered-call" }]);
  });
});

describe.concurrent("a failure", () => {
  it.for([
    ["a missing file", "compact gone.json", "", /gone\.json: no such file/],
    ["a folder", "inspect .", "", /\.: .*directory/],
    ["empty input", "compact -", "", /standard input: .*empty/],
    ["broken JSON", "compact -", '{\n"messages": [}', /standard input: .*line 2/],
    ["another encoding", "compact -", Buffer.from('["caf\xe9"]', "latin1"), /not valid UTF-8/],
    ["a bad message", "inspect -", '{"messages":[{"role":"user","content":7}]}', /messages\[0\]: content/],
    [
      "deep nesting",
      "compact - -b 1k",
      `[{"role":"user","a":${"[".repeat(50_000)}${"]".repeat(50_000)}}]`,
      /nested deeper/,
    ],
    ["an unknown model", "compact in.json -m ours", "", /"ours".*--budget/],
  ] as const)("on %s is one line and exit code 1", async ([, args, stdin, cause], { cli }) => {
    expectOneLine(await cli.run(args, { stdin }), 1, cause);
  });

  it("on a file past the limit on size states the limit", async ({ cli }) => {
    await cli.grow("in.json", 300_000_000);
    expectOneLine(await cli.run("compact in.json"), 1, /in\.json: .*256 MB/);
  });

  it.for([
    ["compact", /missing required argument/],
    ["compact in.json --budget lots", /--budget.*lots/],
    ["compact in.json --format openai", /format.*openai-chat/],
    ["compact in.json -o ./in.json", /already an input/],
  ] as const)("in the usage `%s` is one line and exit code 2", async ([args, cause], { cli }) => {
    expectOneLine(await cli.run(args), 2, cause);
    expect(await cli.read("in.json")).toBe(JSON.stringify(request));
  });

  it.for([
    ["a refusal", "-b 20", /over the budget of 20: .*OVER_BUDGET/],
    ["a second file that cannot be written", "-b 3k --report gone/report.json", /cannot write gone\/report\.json/],
  ] as const)("by %s leaves the output file as it was, and no other", async ([, flags, cause], { cli }) => {
    await cli.write("out.json", "earlier");
    expectOneLine(await cli.run(`compact in.json -o out.json ${flags}`), 1, cause);
    expect(await cli.read("out.json")).toBe("earlier");
    expect(await cli.files()).toEqual(["in.json", "out.json"]);
  });
});

it("explains its commands, flags, variables and exit codes", async ({ cli }) => {
  const [top, compact] = await Promise.all([cli.run("--help"), cli.run("compact --help")]);
  expect([top.code, compact.code]).toEqual([0, 0]);
  expect(top.stdout).toMatch(/compact.*inspect.*Exit codes/s);
  expect(compact.stdout).toMatch(/--budget.*KEEPFOLD_BUDGET.*Examples/s);
});
