import { readdirSync, readFileSync } from "node:fs";
import { posix, sep } from "node:path";
import { expect, test } from "vitest";

const layers = Array.from(
  readFileSync("docs/architecture.md", "utf8").matchAll(/^\| `(\w+)\/` \| (?!Job)/gm),
  (row) => row[1],
);
const files = readdirSync("src", { recursive: true, encoding: "utf8" })
  .map((file) => file.replaceAll(sep, "/"))
  .filter((file) => /(?<!\.test)\.tsx?$/.test(file));

/** Files directly in `src/` serve every layer, except the entry point, which draws on them. */
const rankOf = (file: string) =>
  file.includes("/") ? layers.indexOf(file.split("/")[0]) : /^index\./.test(file) ? layers.length : -1;

const importsOf = (file: string) =>
  Array.from(readFileSync(`src/${file}`, "utf8").matchAll(/(?:from |import\(?)\s*"(\.[^"]+)"/g), (found) =>
    posix.join(posix.dirname(file), found[1]),
  );

test("the architecture page lists every folder", () => {
  const folders = new Set(files.flatMap((file) => (file.includes("/") ? file.split("/")[0] : [])));
  expect(layers.toSorted()).toEqual([...folders].sort());
});

test("each folder imports only from those above it", () => {
  const imports = files.flatMap((file) => importsOf(file).map((target) => ({ file, target })));
  expect(imports.length).toBeGreaterThan(files.length);
  expect(imports.filter(({ file, target }) => rankOf(target) > rankOf(file))).toEqual([]);
});
