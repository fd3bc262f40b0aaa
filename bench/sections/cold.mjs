// `compact` on a history that it has never seen.
import assert from "node:assert/strict";
import { formats } from "../../.bench/conversation.js";
import { compact } from "../../dist/index.js";
import { cold } from "../support/cold.mjs";
import { label, render, script, USUAL } from "../support/input.mjs";
import { report } from "../support/table.mjs";
import { pair } from "../support/time.mjs";
import { remembering, tokenise } from "../support/tokens.mjs";

const scriptOf = remembering((tokens) => script(0, tokens));

async function measure(tokens, budget, { format, atMost } = {}) {
  const fold = async (body) => {
    const { report } = await compact(body, { budget });
    assert.equal(report.outcome, "folded");
  };
  const entries = scriptOf(tokens);
  const floor = cold(render(entries), ({ messages }) => tokenise(messages));
  return {
    work: `${label(tokens)} to ${label(budget)}${format ? ` (${format})` : ""}`,
    against: "tokenising it once",
    ...(await pair(cold(render(entries, format), fold), floor, { rounds: tokens > USUAL ? 5 : 9 })),
    atMost,
  };
}

// Warms the compiler.
await measure(USUAL, 32_000);
const rows = [await measure(USUAL / 10, 8000), await measure(USUAL, 32_000)];
for (const budget of [8000, 32_000, 128_000]) rows.push(await measure(1e6, budget, { atMost: 0.5 }));
for (const format of formats) if (format !== "openai-chat") rows.push(await measure(USUAL, 32_000, { format }));
report("Cold `compact`", rows);
