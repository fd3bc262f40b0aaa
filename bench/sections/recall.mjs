// Searching and reading what was folded: in the library, and through the MCP server over stdio.
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { compact } from "../../dist/index.js";
import { openStore, RECALL_TOOL } from "../../dist/recall/index.js";
import { MAIN } from "../support/command.mjs";
import { label, SIZES, session } from "../support/input.mjs";
import { scratch } from "../support/scratch.mjs";
import { report } from "../support/table.mjs";
import { medians, timed } from "../support/time.mjs";
import { textsOf } from "../support/tokens.mjs";

const RARE = "quokka";
// Under the name that an MCP client gives the tool, the note carries a handle.
const tools = [{ type: "function", function: { name: `mcp__keepfold__${RECALL_TOOL}`, parameters: {} } }];

async function measure({ tokens }) {
  const body = { ...session(0, tokens), tools };
  body.messages.find(({ role, content }) => role === "tool" && content.length > 1000).content += ` ${RARE}`;
  const db = scratch("keepfold.db");
  const store = await openStore(db);
  const { request, fold } = await compact(body, { budget: 8000, store });
  const [handle] = /(?<=the handle )[\w-]{12}/.exec(JSON.stringify(request));
  const [{ ref }] = await store.search(fold, RARE);

  const client = new Client({ name: "bench", version: "1" });
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [MAIN, "mcp", "--db", db] }));
  const overMcp = async (input) =>
    (await client.callTool({ name: RECALL_TOOL, arguments: { handle, ...input } })).content[0].text;
  const texts = body.messages.flatMap(textsOf);
  const rows = [];
  try {
    for (const [kind, input, word] of [
      ["search for a rare word", { query: RARE }, RARE],
      ["search for two common words", { query: "the type" }, "type"],
      ["read", { ref }, RARE],
    ]) {
      for (const answer of [await overMcp(input), await store.recall(fold, input)])
        assert(answer.toLowerCase().includes(word) && /#\w+/.test(answer), answer);
      const pattern = new RegExp(word, "i");
      const calls = [
        () => store.recall(fold, input),
        () => texts.filter((text) => pattern.test(text)),
        () => overMcp(input),
        () => client.ping(),
      ];
      const [library, scan, mcp, ping] = await medians(calls.map(timed), { rounds: 40 });
      const work = `${kind}, ${label(tokens)}`;
      rows.push(
        { work: `library: ${work}`, value: library, against: "a scan of the history in memory", floor: scan },
        { work: `MCP: ${work}`, value: mcp, against: "the library's time plus a ping", floor: library + ping },
      );
    }
  } finally {
    await client.close();
    await store.close();
  }
  return rows;
}

const rows = [];
for (const size of SIZES) rows.push(...(await measure(size)));
report("Recall and the MCP server", rows);
