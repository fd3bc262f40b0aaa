import { compact } from "../compactor/compact.js";
import type { CompactOptions } from "../compactor/options.js";
import { KeepfoldError } from "../error.js";
import type { Fold } from "../fold/fold.js";
import { isObject, tryParse } from "../transcript/json.js";
import { restoreLongNumbers } from "../transcript/long-numbers.js";
import { describeReport } from "./describe-report.js";
import { readText, statOf, writeFiles } from "./files.js";
import { withRequest } from "./load-request.js";
import { refuseOverlap } from "./refuse-overlap.js";
import { type RetentionFlags, retentionOf } from "./retention-flags.js";
import { type SummarizerFlags, summarizerOf } from "./summarizer-flags.js";
import { printable } from "./terminal.js";

type Passed = "budget" | "model" | "format" | "tokenizer";

interface Flags extends Pick<CompactOptions, Passed>, RetentionFlags, SummarizerFlags {
  readonly output?: string;
  readonly attach?: string[];
  readonly fold?: string;
  readonly db?: string;
  readonly report?: string;
  readonly showNote?: boolean;
  readonly quiet?: boolean;
}

export async function runCompact(file: string, flags: Flags): Promise<void> {
  const { output, attach = [], fold: foldFile, report: reportFile, showNote, quiet } = flags;
  const { budget, model, format, tokenizer } = flags;
  const outputFile = output === "-" ? undefined : output;
  await refuseOverlap([file, ...attach], [outputFile, foldFile, reportFile, flags.db]);
  const attachments = await Promise.all(attach.map(async (name) => `${name}:\n${await readText(name)}`));
  const options: CompactOptions = {
    ...{ budget, model, tokenizer, attachments },
    ...retentionOf(flags),
    summarizer: summarizerOf(flags),
    fold: await readFold(foldFile),
  };

  await withRequest(file, async (loaded) => {
    const store = flags.db ? await (await import("../recall/store.js")).openStore(flags.db) : undefined;
    const { request, report, fold } = await compact(loaded.request as object, {
      ...options,
      format: format ?? loaded.format,
      store,
    }).finally(() => store?.close());
    const json = `${restoreLongNumbers(JSON.stringify(request))}\n`;
    const files = [
      [outputFile, json],
      [fold && foldFile, JSON.stringify(fold)],
      [reportFile, `${JSON.stringify(report, null, 2)}\n`],
    ];
    await writeFiles(files.flatMap(([name, text]) => (name && text ? [[name, text] as const] : [])));
    if (!outputFile) process.stdout.write(json);
    const note = showNote && fold?.note ? [...restoreLongNumbers(fold.note).split("\n").map(printable), ""] : [];
    const lines = [...note, ...(quiet ? [] : describeReport(report, loaded))];
    if (lines.length > 0) process.stderr.write(`${lines.join("\n")}\n`);
  });
}

async function readFold(file: string | undefined): Promise<Fold | undefined> {
  if (!file || !(await statOf(file))?.size) return undefined;
  const fold = tryParse(await readText(file));
  if (isObject(fold)) return fold as unknown as Fold;
  throw new KeepfoldError("INVALID_FOLD", `${file}: not a fold`);
}
