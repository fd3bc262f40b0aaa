import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, type BrowserContextOptions, chromium, type Locator } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished } from "vitest";

const { KEEPFOLD_TEST_CHROMIUM, KEEPFOLD_TEST_REQUIRE_CHROMIUM, PATH = "" } = process.env;
const executablePath =
  KEEPFOLD_TEST_CHROMIUM ||
  PATH.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);

let browser: Browser;

/** Tests that need a browser. Without one they are skipped, or fail where one is required. */
export function inChromium(suite: () => void): void {
  describe.skipIf(!executablePath && !KEEPFOLD_TEST_REQUIRE_CHROMIUM)("in Chromium", () => {
    beforeAll(async () => {
      if (!executablePath) throw new Error("no chromium on PATH: install it, or name it in KEEPFOLD_TEST_CHROMIUM");
      browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
    });
    afterAll(() => browser?.close());
    suite();
  });
}

/** Opens a page. The test fails if that page throws, breaks its policy or asks for anything that is not beneath it. */
export async function visit(url: string, options: BrowserContextOptions = {}) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 1100 }, ...options });
  const requests: string[] = [];
  const faults: string[] = [];
  page.on("request", (request) => requests.push(request.url()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => line.text().startsWith("Failed to load resource") || faults.push(line.text()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
    expect(requests.filter((each) => !each.startsWith(url.split("#")[0] ?? ""))).toEqual([]);
  });
  await page.goto(url);
  return { page, requests, faults };
}

export const textOf = (locator: Locator) =>
  expect.poll(async () => (await locator.allTextContents()).join("\n"), { timeout: 20_000 });

export const HOSTILE = `</script><!--<img src=x onerror="document.title='owned'"><iframe srcdoc=a></iframe><style>*{display:none}</style>&amp;`;

/** What the text above would make, were it ever read as markup. */
export const MARKUP = "img, iframe, body style";
