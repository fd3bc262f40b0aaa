import { adjectives, nouns, type Random, random, sentence, verbs } from "./filler.js";
import { type Call, type Entry, say, step, user } from "./script.js";

type Module = { path: string; symbols: string[] };
/** `modules` are the few that the current task is about; `words` is the size of the next long result. */
type Work = Random & { modules: Module[]; words: number };

const capital = (word: string) => word.charAt(0).toUpperCase() + word.slice(1);
const times = <T>(count: number, make: () => T) => Array.from({ length: count }, make);
const variable = ({ pick }: Random) => pick(adjectives) + capital(pick(nouns));
const functionName = ({ pick }: Random) => pick(verbs) + capital(pick(nouns)) + capital(pick(nouns));
const testPath = ({ path }: Module) => path.replace(/\.ts$/, ".test.ts");
const hex = ({ int }: Random) => int(0x1000000, 0xfffffff).toString(16);

function newModule(source: Random): Module {
  const { pick } = source;
  const path = `src/${pick(nouns)}/${pick(verbs)}-${pick(nouns)}.ts`;
  return { path, symbols: times(4, () => functionName(source)) };
}

function statement(work: Work, local: string) {
  const { pick, int } = work;
  const callee = work.chance(0.3) ? pick(pick(work.modules).symbols) : functionName(work);
  return pick([
    () => `const ${variable(work)} = await ${callee}(${local}, { ${pick(nouns)}: ${int(0, 500)} });`,
    () =>
      `if (!${local}.${pick(nouns)}Id) throw new ${capital(pick(nouns))}Error("${pick(adjectives)} ${pick(nouns)}");`,
    () => `const ${pick(nouns)}List = ${local}.items.filter((item) => item.${pick(nouns)} !== "${pick(adjectives)}");`,
    () => `log.debug({ ${local}, trace: "${hex(work)}" }, "${pick(verbs)} ${pick(nouns)}");`,
    () => `${local}.${pick(nouns)}Count += Math.min(${variable(work)}.length, ${int(2, 4096)});`,
    () => `// ${sentence(work)}`,
  ])();
}

function declaration(work: Work, name: string) {
  const local = work.pick(nouns);
  const body = times(work.int(2, 7), () => `  ${statement(work, local)}`);
  return [
    `export async function ${name}(${local}: ${capital(variable(work))}) {`,
    ...body,
    `  return ${local};`,
    "}",
    "",
  ];
}

/** Lines from `more` until they hold the wanted number of words. */
function fill(work: Work, more: (round: number) => string[]) {
  const lines: string[] = [];
  for (let round = 0, words = 0; words < work.words; round++) {
    const added = more(round);
    lines.push(...added);
    words += added.join(" ").split(/\s+/).length;
  }
  return lines;
}

function read(work: Work, { path, symbols }: Module): Call {
  const lines = fill(work, (round) => declaration(work, symbols[round] ?? functionName(work)));
  return { name: "Read", args: { file_path: path }, result: lines.map((line, n) => `${n + 1}\t${line}`).join("\n") };
}

function search(work: Work, { symbols }: Module): Call {
  const pattern = work.pick(symbols);
  const hit = () => [`${newModule(work).path}:${work.int(3, 400)}:  await ${pattern}(${variable(work)});`];
  return { name: "Grep", args: { pattern }, result: fill({ ...work, words: work.words / 8 }, hit).join("\n") };
}

function edit(work: Work, { path, symbols }: Module): Call {
  const added = functionName(work);
  symbols.push(added);
  const anchor = `export async function ${symbols[0]}(`;
  const args = { file_path: path, old_string: anchor, new_string: [...declaration(work, added), anchor].join("\n") };
  if (work.chance(0.08)) return { name: "Edit", args, result: `No match for old_string in ${path}.`, isError: true };
  return { name: "Edit", args, result: `Updated ${path}.` };
}

function runTests(work: Work, module: Module): Call {
  const { pick, int } = work;
  const title = () => `${pick(module.symbols)} > can ${pick(verbs)} the ${pick(adjectives)} ${pick(nouns)}`;
  const passes = fill(work, () => [` ✓ ${title()} (${int(1, 2400) / 10}ms)`]);
  const isError = work.chance(0.35);
  const failure = [
    ` FAIL ${testPath(module)} > ${title()}`,
    `AssertionError: expected ${int(0, 49)} to be ${int(50, 99)}`,
    `    at ${pick(module.symbols)} (${module.path}:${int(5, 300)}:${int(3, 60)})`,
  ];
  const total = `Tests  ${isError ? "1 failed | " : ""}${passes.length} passed`;
  const result = [...passes, ...(isError ? failure : []), total].join("\n");
  return { name: "Bash", args: { command: `npm test -- ${testPath(module)}` }, result, isError };
}

function commit(work: Work, { path }: Module): Call {
  const subject = `${capital(work.pick(verbs))} the ${work.pick(adjectives)} ${work.pick(nouns)}`;
  const result = `[main ${hex(work)}] ${subject}\n 1 file changed, ${work.int(2, 90)} insertions(+)`;
  return { name: "Bash", args: { command: `git commit -m "${subject}" ${path}` }, result };
}

function plan(work: Work): Call {
  const todos = work.modules.map(({ path, symbols }, n) => ({
    content: `${capital(work.pick(verbs))} ${work.pick(symbols)} in ${path}`,
    status: ["completed", "in_progress"][n] ?? "pending",
  }));
  return { name: "TodoWrite", args: { todos }, result: "To-do list saved." };
}

const actions = [read, read, read, read, search, search, edit, edit, edit, runTests, runTests, runTests, commit, plan];

function narrate(work: Work, { path, symbols }: Module) {
  const { pick } = work;
  const symbol = `\`${pick(symbols)}\``;
  const opening = pick([
    `Next I'll look at how ${symbol} handles the ${pick(adjectives)} ${pick(nouns)}.`,
    `The cause is in ${path}: ${symbol} does not ${pick(verbs)} the ${pick(nouns)}.`,
    `That failed because ${symbol} expects \`${variable(work)}\` to be set.`,
    `${symbol} already covers the ${pick(nouns)}, so ${path} needs only a small change.`,
    `Checking ${symbol} against the ${pick(adjectives)} case.`,
  ]);
  return [opening, ...times(work.int(0, 2), () => sentence(work))].join(" ");
}

function ask(work: Work) {
  const { pick } = work;
  const { path, symbols } = pick(work.modules);
  const task = pick([
    `\`${pick(symbols)}\` loses the ${pick(adjectives)} ${pick(nouns)}. Find out why and fix it.`,
    `Add a way to ${pick(verbs)} the ${pick(nouns)} in ${path}, with tests.`,
    `Why does ${path} ${pick(verbs)} every ${pick(nouns)} twice? Make it stop.`,
  ]);
  const rule = work.chance(0.3) ? ` Never ${pick(verbs)} the ${pick(adjectives)} ${pick(nouns)}.` : "";
  return user(`${task} ${sentence(work)}${rule}`);
}

/**
 * A coding agent's session of `steps` tool steps, with an answer and a new request now and then. It ends on results,
 * and more steps from the same seed extend it. Reads and test logs average `resultWords` words (default 300).
 */
export function codingSession(seed: number, steps: number, { resultWords = 300 } = {}): Entry[] {
  const source = random(seed);
  const work: Work = { ...source, modules: times(4, () => newModule(source)), words: 0 };
  const script: Entry[] = [ask(work)];
  for (let done = 0; done < steps; done++) {
    if (done > 0 && work.chance(0.08)) {
      const module = work.pick(work.modules);
      const answer = say(
        `I changed \`${module.symbols.at(-1)}\` in ${module.path}. ${sentence(work)} ${sentence(work)}`,
      );
      work.modules = [...work.modules.slice(2), newModule(work), newModule(work)];
      script.push(answer, ask(work));
    }
    const module = work.pick(work.modules);
    work.words = (resultWords * work.int(30, 170)) / 100;
    const calls = [work.pick(actions)(work, module)];
    if (work.chance(0.15)) calls.push(read(work, work.pick(work.modules)));
    script.push(step({ text: work.chance(0.7) ? narrate(work, module) : undefined, calls }));
  }
  return script;
}
