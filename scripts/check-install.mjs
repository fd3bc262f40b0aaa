// Installs the package outside the checkout, from a tarball and from a git URL, and uses every entry point.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

const { exports, devDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const scratch = mkdtempSync(join(tmpdir(), "keepfold-install-"));
const run = (cwd, command, ...args) => execFileSync(command, args, { cwd, encoding: "utf8", stdio: "pipe" });

function install(name, source, ...flags) {
  const project = join(scratch, name);
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), '{ "type": "module" }');
  cpSync("examples/coding-session.json", join(project, "session.json"));
  cpSync("scripts/use-installed.mjs", join(project, "use.mjs"));
  run(project, "npm", "install", "--no-audit", "--no-fund", ...flags, source);
  return project;
}

const use = (project, ...names) => run(project, process.execPath, "use.mjs", ...names);
const keepfold = (project, ...args) => run(project, "npx", "--no", "keepfold", ...args);

try {
  const tarball = join(
    scratch,
    run(".", "npm", "pack", "--silent", "--pack-destination", scratch).trim().split("\n").at(-1),
  );
  run(".", "npx", "--no", "publint", "run", "--strict", tarball);
  run(".", "npx", "--no", "--", "attw", "--profile", "esm-only", tarball);
  console.log("publint and attw pass");

  const packed = install("tarball", tarball);
  const frameworks = ["./ai-sdk", "./langchain", "./openai-agents"];
  const own = Object.keys(exports).filter((name) => !frameworks.includes(name) && name !== "./package.json");
  use(packed, ...own, "proxy");
  keepfold(packed, "inspect", "session.json", "--budget", "20k", "--html", "page.html");
  assert.match(readFileSync(join(packed, "page.html"), "utf8"), /<script type="application\/gzip">/);
  const peers = ["ai", "langchain", "@langchain/core", "@openai/agents"].map(
    (name) => `${name}@${devDependencies[name]}`,
  );
  run(packed, "npm", "install", "--no-audit", "--no-fund", "--ignore-scripts", ...peers);
  use(packed, ...frameworks);
  console.log("installed from a tarball: every entry point, the proxy and the inspector work");

  // Without SQLite's driver, which is optional.
  const cloned = install("git", `git+${pathToFileURL(resolve("."))}`, "--omit=optional");
  assert.equal(keepfold(cloned, "compact", "session.json", "--budget", "8k"), use(cloned, "."));
  console.log("installed from a git URL: the library and the CLI work");
} catch (error) {
  process.stderr.write(`${error.stdout ?? ""}`);
  throw error;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
