import { hash } from "node:crypto";
import { readFile } from "node:fs/promises";

/** Written by scripts/build-page.mjs. The path holds from src/ too, where the tests run. */
const built = (name: string) => readFile(new URL(`../../dist/inspector/page/${name}`, import.meta.url), "utf8");

const allow = (content: string) => `'sha256-${hash("sha256", content, "base64")}'`;

/** Only the page's own script and style may run, and no text can be turned into markup. */
async function page(connect: string, data: readonly string[]) {
  const [script, style] = await Promise.all([built("main.js"), built("style.css")]);
  const policy = [
    "default-src 'none'",
    `script-src ${allow(script)}`,
    `style-src ${allow(style)}`,
    "img-src data:",
    `connect-src ${connect}`,
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ].join("; ");
  const html = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>keepfold inspector</title>
<link rel="icon" href="data:,">
<style>${style}</style>
</head>
<body>
<noscript>The inspector needs JavaScript.</noscript>
<div id="app"></div>
${data.map((block) => `<script type="application/gzip">${block}</script>`).join("\n")}
<script>${script}</script>
</body>
</html>
`;
  return { html, policy };
}

export const servedPage = () => page("'self'", []);

/** The page with its data inside. As base64, nothing in the data can end its element. */
export async function standalonePage(blocks: readonly Buffer[]): Promise<string> {
  const data = blocks.map((block) => block.toString("base64"));
  return (await page("'none'", data)).html;
}
