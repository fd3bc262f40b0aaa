// Builds the package when it is installed from a clone or a git URL.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

const run = (command) => execSync(command, { stdio: ["ignore", process.stderr, process.stderr] });

// A global install from a git URL runs this script without having installed the compiler.
if (!existsSync("node_modules/typescript")) {
  run("npm ci --global=false --location=project --include=dev --ignore-scripts --no-audit --no-fund");
}
run("npm run --global=false --location=project --silent build");
