// Has real agent clients finish scripted sessions through `keepfold run`, against the strict mock provider. Linux only.
// Usage, after `npm run build`: node scripts/real-clients.mjs [--folder DIR] [claude codex gemini opencode pi]
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { buildSync } from "esbuild";
import { CLIENTS } from "./real-clients/clients.mjs";

const { values, positionals } = parseArgs({ options: { folder: { type: "string" } }, allowPositionals: true });
const names = positionals.length > 0 ? positionals : Object.keys(CLIENTS);
const unknown = names.find((name) => !Object.hasOwn(CLIENTS, name));
if (unknown) throw new Error(`${unknown} is none of ${Object.keys(CLIENTS).join(", ")}`);

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const folder = values.folder ? resolve(values.folder) : mkdtempSync(join(tmpdir(), "keepfold-clients-"));
try {
  const missing = names
    .map((name) => CLIENTS[name].package)
    .filter((name) => !existsSync(join(folder, "node_modules", name)));
  // An install script may start its client, and out here there is a network.
  const install = ["install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", ...missing];
  if (missing.length > 0) execFileSync("npm", install, { stdio: "inherit" });

  const entryPoints = [here("../test/support/strict-provider/index.ts")];
  const outfile = here("../.bench/strict-provider.mjs");
  buildSync({ entryPoints, outfile, bundle: true, format: "esm", platform: "node", packages: "external" });

  // With processes of its own too, so that nothing a client leaves running outlives it.
  const namespaces = ["--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"];
  const sessions = [process.execPath, here("real-clients/sessions.mjs"), folder, ...names];
  const env = { PATH: `${dirname(process.execPath)}:/usr/bin:/bin:/usr/sbin:/sbin` };
  const { status, error } = spawnSync("unshare", [...namespaces, ...sessions], { env, stdio: "inherit" });
  if (error) throw error;
  process.exitCode = status ?? 1;
} finally {
  if (!values.folder) rmSync(folder, { recursive: true, force: true });
}
