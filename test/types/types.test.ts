import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";

const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

it.each([
  ["each SDK's parameters, and each framework", "tsconfig.json"],
  ["version 7 of the AI SDK", "tsconfig.ai-v7.json"],
])("has types that fit %s", (_, project) => {
  const tsc = pathOf("../../node_modules/typescript/bin/tsc");
  const { status, stdout } = spawnSync(process.execPath, [tsc, "-p", pathOf(project)], { encoding: "utf8" });
  expect({ status, stdout }).toEqual({ status: 0, stdout: "" });
});
