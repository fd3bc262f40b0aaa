// Runs inside the namespaces that ../real-clients.mjs makes.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { startStrictProvider } from "../../.bench/strict-provider.mjs";
import { CLIENTS } from "./clients.mjs";
import { FINISHED, fileText, turn } from "./model.mjs";

const interfaces = readFileSync("/proc/net/dev", "utf8").match(/\S+(?=:)/g);
assert.deepEqual(interfaces, ["lo"], "a real client is started only where there is no network but loopback");
execFileSync("ip", ["link", "set", "lo", "up"]);

const [folder, ...names] = process.argv.slice(2);
const KEEPFOLD = [process.execPath, fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url))];
/** A client's last set-up runs at the small size, and one before it with no flags. */
const SIZES = {
  default: { flags: [], window: 200_000, reads: 30 },
  small: { flags: ["--budget", "50k"], window: 50_000, reads: 12 },
};

function put(file, text) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

async function session(name, setUp, { flags, window, reads }, home) {
  const client = CLIENTS[name];
  const provider = await startStrictProvider({ window });
  const { files, env: own } = setUp(provider.url, KEEPFOLD);
  const env = { HOME: home, PATH: `${home}/bin:${process.env.PATH}`, ...client.env, ...own };
  const cwd = join(home, "project");
  for (const [file, text] of Object.entries(files)) put(join(home, file), text);
  const inputs = Array.from({ length: 2 * reads }, (_, at) => join(cwd, `part${at}.txt`));
  for (const [at, file] of inputs.entries()) put(file, fileText(at));
  mkdirSync(join(home, "bin"));
  symlinkSync(join(folder, "node_modules", client.executable), join(home, "bin", name));

  const notes = new Set();
  try {
    for (const resumes of [false, true]) {
      const model = turn(client, inputs.splice(0, reads), resumes ? reads : 0, notes);
      const [before, folds] = [provider.requests.length, notes.size];
      provider.options.reply = (request) => {
        if (!isMain(request)) return { text: "{}" };
        try {
          return model.next(request).value ?? { text: FINISHED };
        } catch (error) {
          return { text: `The script failed: ${error.message}` };
        }
      };
      const args = [KEEPFOLD[1], "run", ...flags, "--", name, ...client.args("Read the next parts.", resumes)];
      const running = promisify(execFile)(KEEPFOLD[0], args, { cwd, env, timeout: 600_000, maxBuffer: 1e9 });
      running.child.stdin.end();
      const { stdout, stderr } = await running.finally(() => assert.deepEqual(provider.refusals, []));
      assert.ok(stdout.includes(FINISHED), `the turn did not finish: ${stdout.slice(-2000)}`);
      assert.ok(notes.size > folds, "nothing was folded");
      const requests = provider.requests.slice(before).filter(isMain);
      assert.ok(!resumes || JSON.stringify(requests[0].history).includes("<keepfold-note>"), "the resume has no note");
      assert.ok(!requests.some(({ path }) => path.includes("decoy")), "requests went to the wrong base URL");
      console.log(`  ${requests[0].model}: ${stderr.trimEnd().split("\n").at(-1)}`);
    }
  } finally {
    await provider.close();
  }
  assert.ok(notes.size >= 3, `only ${notes.size} folds`);
  for (const [file, text] of Object.entries(files)) assert.equal(readFileSync(join(home, file), "utf8"), text, file);
  return `${provider.requests.length} requests, ${notes.size} folds${client.recall ? ", 2 recalls" : ""}`;
}

/** Titles and other side requests offer no tools. */
const isMain = ({ body, history }) => body.tools?.length > 0 || history[0]?.type === "additional_tools";

for (const name of names) {
  const { setUps, package: from } = CLIENTS[name];
  const { version } = JSON.parse(readFileSync(join(folder, "node_modules", from, "package.json"), "utf8"));
  for (const setUp of setUps) {
    const size = setUp === setUps.at(-1) ? SIZES.small : SIZES.default;
    const home = mkdtempSync(join(folder, "home-"));
    console.log(`${name} ${version}, ${size.flags.join(" ") || "no flags"}`);
    try {
      console.log(`  passed: ${await session(name, setUp, size, home)}`);
      rmSync(home, { recursive: true });
    } catch (error) {
      console.log(`  FAILED in ${home}: ${error.message.slice(-3000)}`);
      process.exitCode = 1;
    }
  }
}
