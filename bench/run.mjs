// Times the built library and CLI beside a floor measured in the same run. Targets are ratios to that floor.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { clearMergeCache, countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { Bench } from "tinybench";
import { codingSession, toRequest } from "../.bench/conversation.js";
import { compact, createCompactor } from "../dist/index.js";

const AS_TEXT = { disallowedSpecial: new Set() };
const tokenise = ({ messages }) =>
  messages
    .flatMap(({ content, tool_calls = [] }) => [content ?? "", ...tool_calls.map((call) => call.function.arguments)])
    .reduce((sum, text) => sum + countTokens(text, AS_TEXT), 0);

/** Real source and prose, out of the installed packages. */
function realText() {
  const folders = ["ai/docs", "ai/src", "openai/src", "@anthropic-ai/sdk/src", "zod/src", "@types/node"];
  const paths = folders.flatMap((folder) =>
    readdirSync(join("node_modules", folder), { recursive: true })
      .filter((name) => /\.(?:ts|mdx?)$/.test(name))
      .sort()
      .map((name) => join("node_modules", folder, name)),
  );
  // A stride that mixes the packages.
  return paths.map((_, at) => readFileSync(paths[(at * 7919) % paths.length], "utf8").slice(0, 8000));
}

/** A generated coding session. Its own text is very repetitive, so by default its tools return real files. */
function session(seed, tokens, files = realText()) {
  const render = (steps) => {
    const body = toRequest("openai-chat", codingSession(seed, steps), { model: "gpt-4.1" });
    const results = files.length > 0 ? body.messages.filter(({ role }) => role === "tool") : [];
    for (const [at, message] of results.entries())
      if (message.content.length > 200) message.content = files[at % files.length];
    return body;
  };
  const guess = Math.ceil(tokens / 1000);
  const steps = Math.ceil((guess * tokens) / tokenise(render(guess)));
  // Through JSON, so that strings are laid out as in a parsed request.
  return JSON.parse(JSON.stringify(render(steps)));
}

/** Median milliseconds of each task. */
async function time(tasks, iterations) {
  const bench = new Bench({
    iterations,
    time: 0,
    warmupIterations: Math.ceil(iterations / 5),
    warmupTime: 0,
    throws: true,
  });
  for (const [index, task] of tasks.entries()) bench.add(String(index), task);
  return (await bench.run()).map(({ result }) => result.latency.p50);
}

const rows = [];
async function compare(work, floorName, [task, floor], iterations, target) {
  const [ours, theirs] = await time([task, floor], iterations);
  const verdict = target && `${target.text}: ${target.met(ours, theirs) ? "met" : "MISSED"}`;
  const round = (value) => Number(value.toPrecision(3));
  rows.push({
    work,
    ms: round(ours),
    floor: floorName,
    "floor ms": round(theirs),
    ratio: round(ours / theirs),
    target: verdict ?? "",
  });
}
const underOneMs = { text: "under 1 ms", met: (ours) => ours < 1 };
const atMost = (ratio) => ({ text: `ratio ≤ ${ratio}`, met: (ours, theirs) => ours <= ratio * theirs });

/** Each call adds one step, as an agent's loop does, to a history that starts at 130k tokens. */
async function growing(budget, reparse) {
  const body = session(1, 175_000);
  const compactor = createCompactor({ budget });
  const ends = body.messages.flatMap(({ role }, at) => (role === "assistant" ? at : []));
  const steps = ends.slice(-50).map((end) => ({ ...body, messages: body.messages.slice(0, end) }));
  const texts = steps.map((step) => JSON.stringify(step));
  await compactor.prepare(steps[0]);
  let [ours, floor] = [0, 0];
  return [
    () => compactor.prepare(reparse ? JSON.parse(texts[++ours]) : steps[++ours]),
    () => JSON.parse(texts[++floor]),
  ];
}

// The first loop only warms the compiler, as a long-running agent would have.
for (let round = 0; round < 6; round++) await time(await growing(round % 2 ? 64_000 : 500_000, round > 3), 40);
await compare("steady prepare, 130k, no fold yet", "JSON.parse", await growing(500_000), 40, underOneMs);
await compare("steady prepare, 130k, folded", "JSON.parse", await growing(100_000), 40, underOneMs);
await compare("JSON.parse + prepare, 130k, folded", "JSON.parse", await growing(100_000, true), 40);

/** The tokenizer remembers words. Cold means that neither side has met this text before. */
const cold = (task) => () => {
  clearMergeCache();
  return task();
};

for (const [label, tokens, budget, target, files] of [
  ["20k to 8k", 20_000, 8000],
  ["130k to 32k", 130_000, 32_000],
  ["1M to 8k", 1_000_000, 8000, atMost(1)],
  ["1M to 32k", 1_000_000, 32_000, atMost(1)],
  ["1M to 128k", 1_000_000, 128_000, atMost(1)],
  ["1M of generated text to 32k", 1_000_000, 32_000, undefined, []],
  ["10M to 32k", 10_000_000, 32_000],
]) {
  const body = session(2, tokens, files);
  const tasks = [() => compact(body, { budget }), () => tokenise(body)].map(cold);
  await compare(`cold compact, ${label}`, "tokenise once", tasks, tokens > 1e6 ? 3 : 9, target);
}

const folder = mkdtempSync(join(tmpdir(), "keepfold-bench-"));
const file = join(folder, "request.json");
writeFileSync(file, JSON.stringify(session(3, 130_000)));
const node =
  (...args) =>
  () =>
    execFileSync(process.execPath, args, { stdio: "ignore" });
const script = (code) => node("--input-type=module", "-e", code);
const vocabulary = script('import "gpt-tokenizer/encoding/o200k_base"');
await compare("keepfold --help", "bare node", [node("dist/cli/main.js", "--help"), script("")], 9);
await compare('import "keepfold"', "bare node", [script('import "keepfold"'), script("")], 9);
await compare(
  "keepfold compact, 130k to 32k",
  "load tokenizer",
  [node("dist/cli/main.js", "compact", file, "-b", "32k"), vocabulary],
  5,
);
await compare("keepfold inspect, 130k", "load tokenizer", [node("dist/cli/main.js", "inspect", file), vocabulary], 5);
rmSync(folder, { recursive: true });

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0].model}; medians`);
console.table(rows);
