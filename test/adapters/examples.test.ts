import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, it, onTestFinished } from "vitest";
import { RECALL_TOOL } from "../../src/recall/index.js";
import { textOf } from "../support/checks.js";
import { type Recorded, type Reply, startStrictProvider } from "../support/strict-provider/index.js";

function reply({ history }: Recorded): Reply {
  const newest = textOf(history.at(-1));
  if (newest.includes(`[${RECALL_TOOL}]`)) return { text: newest };
  const page = Number([...newest.matchAll(/End of page (\d+)/g)].at(-1)?.[1] ?? 0) + 1;
  return {
    calls: [page > 20 ? { name: RECALL_TOOL, input: { query: "leaked" } } : { name: "readPage", input: { page } }],
  };
}

async function expectToRun(example: string) {
  const provider = await startStrictProvider({ window: 8000, reply });
  onTestFinished(() => provider.close());
  const env = {
    ANTHROPIC_BASE_URL: `${provider.url}/v1`,
    ANTHROPIC_API_KEY: "dummy",
    OPENAI_BASE_URL: `${provider.url}/v1`,
    OPENAI_API_KEY: "dummy",
    OPENAI_AGENTS_DISABLE_TRACING: "1",
    MASTRA_TELEMETRY_DISABLED: "1",
  };
  const { stdout } = await promisify(execFile)(process.execPath, [`examples/${example}`], { env });
  expect(provider.refusals).toEqual([]);
  const folds = stdout.match(/^Folded /gm)?.length;
  expect(folds).toBeGreaterThanOrEqual(2);
  expect(folds).toBeLessThan(10);
  expect(stdout).toMatch(/#\d+[a-z]{4} \(tool.*pump 30 leaked/);
}

it.each(["fetch", "ai-sdk", "langchain", "openai-agents"])("runs the example for %s", (name) =>
  expectToRun(`adapters/${name}.js`),
);

// It needs Node 22, and `npm install --prefix examples/mastra`.
it.runIf(process.env.KEEPFOLD_TEST_MASTRA)("runs the example for Mastra", () => expectToRun("mastra/agent.js"));
