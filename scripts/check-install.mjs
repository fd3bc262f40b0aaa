// Installs the package outside the checkout, from a tarball and from a git URL, and uses its library and CLI.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

const example = resolve("examples/coding-session.json");
const scratch = mkdtempSync(join(tmpdir(), "keepfold-install-"));
const run = (cwd, command, ...args) => execFileSync(command, args, { cwd, encoding: "utf8", stdio: "pipe" });
const useLibrary = `
  import { readFileSync } from "node:fs";
  import { compact } from "keepfold";
  const { request } = await compact(JSON.parse(readFileSync(process.argv[1], "utf8")), { budget: 8000 });
  console.log(JSON.stringify(request));`;
const useService = `
  import "keepfold/client";
  import "keepfold/recall";
  import { createService } from "keepfold/service";
  const service = await createService({ db: "check.db" });
  await service.tenant().openSession("s", { agent: "a", subject: "b", user: "c" });
  const { seq } = await service.tenant().append("s", { messages: [{ role: "user", content: "Hello" }] });
  console.log(String(seq));
  await service.close();`;

try {
  const tarball = run(".", "npm", "pack", "--silent", "--pack-destination", scratch).trim().split("\n").at(-1);
  const sources = { tarball: join(scratch, tarball), "git URL": `git+${pathToFileURL(resolve("."))}` };
  for (const [name, source] of Object.entries(sources)) {
    const project = join(scratch, name.replace(" ", "-"));
    mkdirSync(project);
    writeFileSync(join(project, "package.json"), "{}");
    run(project, "npm", "install", "--no-audit", "--no-fund", source);
    const fromLibrary = run(project, process.execPath, "--input-type=module", "-e", useLibrary, example);
    assert.match(fromLibrary, /<keepfold-note>/);
    assert.equal(run(project, "npx", "--no", "keepfold", "compact", example, "--budget", "8k"), fromLibrary);
    assert.equal(run(project, process.execPath, "--input-type=module", "-e", useService), "1\n");
    console.log(`installed from a ${name}: the library, the CLI and the service work`);
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
