import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, it, onTestFinished } from "vitest";

const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

function expectToCheck(project: string) {
  const tsc = pathOf("../../node_modules/typescript/bin/tsc");
  const { status, stdout } = spawnSync(process.execPath, [tsc, "-p", pathOf(project)], { encoding: "utf8" });
  expect({ status, stdout }).toEqual({ status: 0, stdout: "" });
}

it.each([
  ["each SDK's parameters, and each framework", "tsconfig.json"],
  ["version 7 of the AI SDK", "tsconfig.ai-v7.json"],
])("has types that fit %s", (_, project) => expectToCheck(project));

it("has a README whose snippets type-check", () => {
  const snippets = [...readFileSync(pathOf("../../README.md"), "utf8").matchAll(/^```ts\r?\n(.*?)^```/gms)];
  expect(snippets.length).toBeGreaterThan(1);
  mkdirSync(pathOf(".snippets"), { recursive: true });
  onTestFinished(() => rmSync(pathOf(".snippets"), { recursive: true }));
  for (const [at, [, code]] of snippets.entries()) writeFileSync(pathOf(`.snippets/${at}.ts`), code);
  expectToCheck("tsconfig.readme.json");
});
