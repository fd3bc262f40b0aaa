// Bundles the inspector's page into one script and one style sheet, which carry the licences of what is in them.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { build } from "esbuild";

const outdir = "dist/inspector/page";
const { outputFiles, metafile } = await build({
  entryPoints: ["src/inspector/page/main.tsx", "src/inspector/page/style.css"],
  outdir,
  bundle: true,
  minify: true,
  target: ["chrome123", "firefox120", "safari17.5"],
  legalComments: "none",
  metafile: true,
  write: false,
});

const packages = Object.keys(metafile.inputs).flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []);
const notices = [...new Set(packages)].sort().map((folder) => {
  const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  if (!licence) throw new Error(`${name} has no licence file to bundle with it`);
  return `/*! ${name} ${version}\n\n${readFileSync(`${folder}/${licence}`, "utf8")}*/\n`;
});

mkdirSync(outdir, { recursive: true });
for (const { path, text } of outputFiles) {
  const content = path.endsWith(".js") ? notices.join("") + text : text;
  // A browser drops carriage returns before it checks the content against the hash in the page's policy.
  writeFileSync(`${outdir}/${basename(path)}`, content.replaceAll("\r", ""));
}
