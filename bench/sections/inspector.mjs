// Writing the inspector's page for a session, and opening it where Chromium is found.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { command, tokeniseFile } from "../support/command.mjs";
import { label, SIZES, session, USUAL } from "../support/input.mjs";
import { scratch } from "../support/scratch.mjs";
import { report } from "../support/table.mjs";
import { ms, pair } from "../support/time.mjs";

const { KEEPFOLD_TEST_CHROMIUM, PATH = "" } = process.env;
const executablePath =
  KEEPFOLD_TEST_CHROMIUM ||
  PATH.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
const browser =
  executablePath && (await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] }));

/** A probe of the time from navigation until a message is on the screen. */
const opening = (file) => async () => {
  const page = await browser.newPage();
  const time = await ms(async () => {
    await page.goto(pathToFileURL(file).href, { waitUntil: "commit" });
    await page.evaluate(async () => {
      do await new Promise(requestAnimationFrame);
      while (!document.querySelector(".messages .row"));
    });
  });
  await page.close();
  return time;
};

const barePage = (json) => `<!doctype html><meta charset="utf-8"><div class="messages"></div>
<script id="data" type="application/json">${json.replaceAll("<", "\\u003c")}</script>
<script>
  const textContent = JSON.parse(data.text).messages.at(-1).content;
  document.querySelector(".messages").append(Object.assign(document.createElement("p"), { className: "row", textContent }));
</script>`;

async function measure({ tokens, budget }) {
  const json = JSON.stringify(session(0, tokens));
  const [file, page] = [scratch("request.json", json), scratch("page.html")];
  const write = command("inspect", file, "--budget", String(budget), "--html", page);
  const written = await pair(write, tokeniseFile(file), { rounds: tokens > USUAL ? 1 : 3, warmup: 0 });
  const opened = browser
    ? await pair(opening(page), opening(scratch("bare.html", barePage(json))), { rounds: 3 })
    : { skipped: "no chromium on PATH or in KEEPFOLD_TEST_CHROMIUM" };
  return [
    { work: `\`inspect --html\`, ${label(tokens)}`, against: "a process that tokenises it", ...written },
    { work: `opening that page, ${label(tokens)}`, against: "a page that parses the request", ...opened },
  ];
}

const rows = [];
try {
  for (const size of SIZES) rows.push(...(await measure(size)));
} finally {
  await browser?.close();
}
report("The inspector", rows);
