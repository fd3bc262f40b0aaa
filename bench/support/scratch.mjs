import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const folder = mkdtempSync(join(tmpdir(), "keepfold-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
process.on("SIGINT", () => process.exit(130));

let made = 0;

/** A new path that is removed at exit, with `content` in it if given. */
export function scratch(name, content) {
  const path = join(folder, `${++made}-${name}`);
  if (content !== undefined) writeFileSync(path, content);
  return path;
}
