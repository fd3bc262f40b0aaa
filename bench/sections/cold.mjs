// `compact` on a history that it has never seen.
import assert from "node:assert/strict";
import { formats } from "../../.bench/conversation.js";
import { compact } from "../../dist/index.js";
import { openStore } from "../../dist/recall/index.js";
import { cold } from "../support/cold.mjs";
import { label, render, SIZES, script, USUAL } from "../support/input.mjs";
import { scratch } from "../support/scratch.mjs";
import { report } from "../support/table.mjs";
import { pair } from "../support/time.mjs";
import { remembering, tokenise } from "../support/tokens.mjs";

const scriptOf = remembering((tokens) => script(0, tokens));

async function measure(tokens, budget, { format, name = format, optionsOf, atMost } = {}) {
  const entries = scriptOf(tokens);
  const body = render(entries, format);
  async function fold() {
    const options = { budget, ...(await optionsOf?.()) };
    const time = await cold(body, async (copy) => {
      const { report } = await compact(copy, options);
      assert.equal(report.outcome, "folded");
      assert(!options.summarizer || report.summary.status === "used", "The summary was not used.");
    })();
    await options.store?.close();
    return time;
  }
  const floor = cold(render(entries), ({ messages }) => tokenise(messages));
  return {
    work: `${label(tokens)} to ${label(budget)}${name ? ` (${name})` : ""}`,
    against: "tokenising it once",
    ...(await pair(fold, floor, { rounds: tokens > USUAL && optionsOf ? 1 : 5 })),
    atMost,
  };
}

// Warms the compiler.
await measure(USUAL, 32_000);
const rows = [await measure(USUAL / 10, 8000), await measure(USUAL, 32_000)];
for (const budget of [8000, 32_000, 128_000]) rows.push(await measure(1e6, budget, { atMost: 0.5 }));
for (const format of formats) if (format !== "openai-chat") rows.push(await measure(USUAL, 32_000, { format }));
const summarizer = () =>
  "The user asked for several fixes. The agent read the modules, edited them and ran their tests.";
for (const { tokens } of SIZES) {
  const budget = tokens < USUAL ? 8000 : 32_000;
  const withStore = async () => ({ store: await openStore(scratch("keepfold.db")) });
  rows.push(
    await measure(tokens, budget, { name: "with a store", optionsOf: withStore }),
    await measure(tokens, budget, { name: "with an instant stub as summariser", optionsOf: () => ({ summarizer }) }),
  );
}
report("Cold `compact`", rows);
