import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { describe, expect, it, onTestFinished } from "vitest";
import { compact, createCompactor } from "../src/index.js";
import { RECALL_TOOL, recallTool } from "../src/recall/index.js";
import { textOf } from "./support/checks.js";
import { listOf, prose, type Script, step, toRequest, user, withList } from "./support/conversation.js";
import { onEachDatabase } from "./support/databases.js";
import { history, lookup, open, options, referencesIn, work } from "./support/recall.js";

const MAIN = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const RENAMED = `mcp__keepfold__${RECALL_TOOL}`;
const body = (script: Script) => toRequest("anthropic", script, { tools: ["lookup", RENAMED] });
const handlesIn = (value: unknown) => textOf(value).match(/(?<=the handle )[\w-]{12}/g) ?? [];

async function connect(...flags: string[]) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [MAIN, "mcp", ...flags] }));
  onTestFinished(() => client.close());
  const recall = async (input: Record<string, unknown>) => {
    const { content } = await client.callTool({ name: RECALL_TOOL, arguments: input });
    return (content as [{ text: string }])[0].text;
  };
  return { client, recall };
}

onEachDatabase((fresh) => {
  async function folding() {
    const db = await fresh();
    const store = await open(db);
    const fold = async (script: Script) => (await compact(body(script), { ...options, store })).request;
    return { db, store, fold };
  }

  it("shows each of two agents its own conversation alone, as far as they do not share it", async () => {
    const { db, fold } = await folding();
    const { recall } = await connect("--db", db);
    const shared = history("ann");
    const [parent] = handlesIn(await fold(shared));
    const [child] = handlesIn(await fold([...shared, ...work("kid", 30)]));
    const [other] = handlesIn(await fold(history("bob")));

    const found = await recall({ handle: child, query: "kid3found" });
    const [ref] = referencesIn(found);
    expect(await recall({ handle: child, ref })).toContain("kid3found");
    for (const handle of [parent, child]) expect(await recall({ handle, query: "ann3found" })).toContain("ann3found");
    for (const handle of [parent, other]) {
      expect(await recall({ handle, query: "kid3found" })).toContain("No stored message");
      expect(await recall({ handle, ref })).toContain("No message of this conversation");
    }
    for (const handle of ["", "%", parent?.slice(0, 11), "A".repeat(12), "\0"]) {
      expect(await recall({ handle, query: "ann3found" })).toContain("Nothing is stored under that handle");
    }
    expect(await recall({ query: "ann3found" })).toMatch(/Invalid arguments.*handle/s);
  });

  it("pages through a shortened result exactly, by its marker alone", async () => {
    const { db, fold } = await folding();
    const text = `${prose(1, 6000)} 世界 🚀\r\n\t${prose(2, 6000)}`;
    const sent = textOf(await fold([user("Go."), lookup("big", text)]));
    const [, ref, handle] = /reads them at (\S+) with the handle (\S+)/.exec(sent) ?? [];
    const { recall } = await connect("--db", db);
    const pages: string[] = [];
    for (let offset: string | undefined = "0"; offset; ) {
      const page = await recall({ handle, ref, offset: Number(offset) });
      pages.push(page.split("\n").slice(2, -1).join("\n"));
      offset = /offset (\d+) ---$/.exec(page)?.[1];
    }
    expect(pages.length).toBeGreaterThan(3);
    expect(pages.join("").replace(/^\[result of \S+\]\n/, "")).toBe(text);
  });

  it("reaches every conversation once the user says so", async () => {
    const { db, fold } = await folding();
    const [handle] = handlesIn(await fold(history("ann")));
    await fold(history("bob"));
    const { recall } = await connect("--db", db, "--all-conversations");
    expect(await recall({ handle, query: "bob3found" })).toContain("bob3found");
    expect(await recall({ query: "ann3found" })).toContain("ann3found");
  });

  it("is given a handle under the tool's own name too, and the library's tool is not", async () => {
    const { db, store } = await folding();
    const { tools } = await (await connect("--db", db)).client.listTools();
    const noteWith = async (tools: object[]) =>
      (await compact({ ...body(history("ann")), tools }, { ...options, store })).fold?.note;
    const declared = tools.map(({ name, inputSchema }) => ({ name, input_schema: inputSchema }));
    expect(handlesIn(await noteWith(declared))).toHaveLength(1);
    expect(handlesIn(await noteWith([recallTool("anthropic")]))).toEqual([]);
  });

  it("ends when its client does", async () => {
    const { db } = await folding();
    expect(spawnSync(process.execPath, [MAIN, "mcp", "--db", db], { timeout: 30_000 }).status).toBe(0);
  });
});

describe("the MCP tool in a request", () => {
  const namespace = { type: "namespace", name: "mcp__keepfold", tools: [{ type: "function", name: RECALL_TOOL }] };
  const developer = (content: string) => ({ role: "developer", content });

  it.each([
    [
      "a namespace",
      true,
      { tools: [{ ...namespace, tools: [{ name: RECALL_TOOL, parameters: { handle: {} } }] }] },
      [],
    ],
    ["another client's prefix", true, { tools: [{ type: "function", name: `keepfold_${RECALL_TOOL}` }] }, []],
    ["additional_tools", true, {}, [{ type: "additional_tools", role: "developer", tools: [namespace] }]],
    ["a deferred server", true, {}, [developer(`<tools>\n- mcp__keepfold: ${RECALL_TOOL} reads\n</tools>`)]],
    ["a mere mention", false, {}, [developer(`Document ${RENAMED}.`), { role: "user", content: RENAMED }]],
  ])("in %s is on offer: %s", async (_, isOffered, fields, items) => {
    const plain = toRequest("openai-responses", history("ann"));
    const request = { ...withList(plain, [...items, ...listOf(plain)]), ...fields };
    const { fold } = await compact(request, { ...options, store: await open(":memory:") });
    expect(handlesIn(fold?.note)).toHaveLength(isOffered ? 1 : 0);
  });

  it.each([
    [RENAMED, { query: "needle" }],
    ["exec", { code: `text(await tools.${RENAMED}({ query: "needle" }))` }],
  ])("has its fresh answer through %s kept whole, and never found again", async (name, args) => {
    const store = await open(":memory:");
    const compactor = createCompactor({ ...options, store });
    const result = `Output:\n[${RECALL_TOOL}] needle ${prose(3, 2000)}`;
    const script = [
      ...history("ann"),
      step({
        calls: [
          { name, args, result },
          { name: "lookup", args: {}, result: prose(4, 9000) },
        ],
      }),
    ];
    expect(textOf((await compactor.prepare(body(script))).request)).toContain(result);
    const { fold } = await compactor.prepare(body([...script, ...work("ann", 30, 30)]));
    expect(await store.search(fold, "ann31found")).toHaveLength(1);
    expect(await store.search(fold, "needle")).toEqual([]);
  });

  it.each([500, 800, 1300, 2500])("fits %i tokens with its handles", async (budget) => {
    const calls = [1, 2, 3, 4].map((seed) => ({ name: "lookup", args: { seed }, result: prose(seed, 3000) }));
    const request = body([...history("ann"), step({ calls })]);
    const { report, fold } = await compact(request, { ...options, budget, store: await open(":memory:") });
    expect(report.after.tokens).toBeLessThanOrEqual(budget);
    expect(fold?.cuts).toHaveLength(4);
  });
});

it("refuses a database that is not there, and makes none", () => {
  const { status, stderr } = spawnSync(process.execPath, [MAIN, "mcp", "--db", "missing.db"], { encoding: "utf8" });
  expect([status, existsSync("missing.db")]).toEqual([1, false]);
  expect(stderr).toContain("there is no keepfold database at missing.db");
});
