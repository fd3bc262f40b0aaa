import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Real source and prose, out of the installed packages. */
export function realText() {
  const folders = ["ai/docs", "ai/src", "openai/src", "@anthropic-ai/sdk/src", "zod/src", "@types/node"];
  const paths = folders.flatMap((folder) =>
    readdirSync(join("node_modules", folder), { recursive: true })
      .filter((name) => /\.(?:ts|mdx?)$/.test(name))
      .sort()
      .map((name) => join("node_modules", folder, name)),
  );
  // A stride that mixes the packages.
  return paths.map((_, at) => readFileSync(paths[(at * 7919) % paths.length], "utf8").slice(0, 8000));
}
