import { resolve } from "node:path";
import { compact } from "../compactor/compact.js";
import type { CompactOptions } from "../compactor/options.js";
import { KeepfoldError } from "../error.js";
import type { Fold } from "../fold/fold.js";
import type { MessageFate, Outcome, Report } from "../fold/report.js";
import { isObject, tryParse } from "../transcript/json.js";
import { readText, statOf, writeFiles } from "./files.js";
import { describeSource, type Loaded, withRequest } from "./load-request.js";
import { restoreLongNumbers } from "./long-numbers.js";
import { bar, faultLines, number, percent, plural, printable, table, tokens } from "./terminal.js";

type Passed = "budget" | "model" | "format" | "tokenizer" | "keepTailRatio" | "oversize" | "maxBytes" | "maxImages";

interface Flags extends Pick<CompactOptions, Passed> {
  readonly output?: string;
  readonly pin?: string[];
  readonly attach?: string[];
  readonly protectTool?: string[];
  readonly fold?: string;
  readonly report?: string;
  readonly showNote?: boolean;
  readonly quiet?: boolean;
}

export async function runCompact(file: string, flags: Flags): Promise<void> {
  const {
    output,
    pin,
    attach = [],
    protectTool,
    fold: foldFile,
    report: reportFile,
    showNote,
    quiet,
    ...passed
  } = flags;
  const outputFile = output === "-" ? undefined : output;
  await refuseOverlap([file, ...attach], [outputFile, foldFile, reportFile]);
  const attachments = await Promise.all(attach.map(async (name) => `${name}:\n${await readText(name)}`));
  const options = { ...passed, pins: pin, protectedTools: protectTool, attachments, fold: await readFold(foldFile) };

  await withRequest(file, async (loaded) => {
    const { request, report, fold } = await compact(loaded.request as object, { format: loaded.format, ...options });
    const json = `${restoreLongNumbers(JSON.stringify(request))}\n`;
    const files = [
      [outputFile, json],
      [fold && foldFile, JSON.stringify(fold)],
      [reportFile, `${JSON.stringify(report, null, 2)}\n`],
    ];
    await writeFiles(files.flatMap(([name, text]) => (name && text ? [[name, text] as const] : [])));
    if (!outputFile) process.stdout.write(json);
    const note = showNote && fold?.note ? [...restoreLongNumbers(fold.note).split("\n").map(printable), ""] : [];
    const lines = [...note, ...(quiet ? [] : describe(report, loaded))];
    if (lines.length > 0) process.stderr.write(`${lines.join("\n")}\n`);
  });
}

/** The input is the only record of what gets folded, so nothing may be written over it. */
async function refuseOverlap(inputs: readonly string[], outputs: readonly (string | undefined)[]): Promise<void> {
  const identify = async (file: string) => {
    const found = await statOf(file);
    return found ? found.isFile() && `${found.dev} ${found.ino}` : resolve(file);
  };
  const taken = new Set(await Promise.all(inputs.map(identify)));
  for (const file of outputs) {
    const identity = file && (await identify(file));
    if (identity && taken.size === taken.add(identity).size) {
      throw new KeepfoldError(
        "INVALID_OPTION",
        `${file} is already an input or output of this command; name another file`,
      );
    }
  }
}

async function readFold(file: string | undefined): Promise<Fold | undefined> {
  if (!file || !(await statOf(file))?.size) return undefined;
  const fold = tryParse(await readText(file));
  if (isObject(fold)) return fold as unknown as Fold;
  throw new KeepfoldError("INVALID_FOLD", `${file}: not a fold`);
}

const OUTCOMES: Record<Outcome, string> = {
  untouched: "Nothing to fold: the request already fits",
  folded: "Folded",
  reused: "Applied the saved fold",
  "nothing-to-fold": "Nothing to fold",
  "held-by-provider": "Nothing to fold: the provider holds this history",
};

function describe(report: Report, loaded: Loaded): string[] {
  const { before, after, parts, budget, window, messages } = report;
  const largest = Math.max(before.tokens, after.tokens);
  const sizes = table([
    ["before", bar(before.tokens / largest), tokens(before)],
    ["after", bar(after.tokens / largest), `${tokens(after)}, ${percent(after.tokens / budget)} of the budget`],
    [
      "budget",
      bar(budget / largest),
      `${number(budget)} tokens${window ? `, from a window of ${number(window)}` : ""}`,
    ],
  ]);
  const madeOf = Object.entries(parts).flatMap(([name, size]) => (size > 0 ? `${name} ${number(size)}` : []));
  return [
    printable(`${OUTCOMES[report.outcome]} (${describeSource(loaded, report.format, report.model)})`),
    ...sizes,
    `  now: ${madeOf.join(", ")}`,
    ...(after === before ? [] : ["", ...table(fateRows(messages))]),
    ...faultLines("repaired", report.repairs),
    ...[...loaded.warnings, ...report.warnings].map((warning) => `warning: ${printable(warning)}`),
  ];
}

function fateRows(messages: readonly MessageFate[]): string[][] {
  const counts = new Map<string, number>();
  for (const { fate, reason } of messages)
    counts.set(`${fate}\t${reason}`, (counts.get(`${fate}\t${reason}`) ?? 0) + 1);
  return [...counts].sort().map(([key, count]) => [plural(count, "message"), ...key.split("\t")]);
}
