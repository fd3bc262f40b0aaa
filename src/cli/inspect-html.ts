import { basename } from "node:path";
import { Gauge } from "../compactor/gauge.js";
import { KeepfoldError } from "../error.js";
import type { Comparison } from "../inspector/data.js";
import type { Settings } from "../inspector/record-session.js";
import { recordedPage } from "../inspector/recorded-page.js";
import { type Rates, tariffOf } from "../replay/prices.js";
import { measureSession, type Recording } from "../replay/session.js";
import { statOf, writeFiles } from "./files.js";
import { refuseOverlap } from "./refuse-overlap.js";
import { LOGS_LACK } from "./replay-advice.js";
import { progressBar } from "./replay-progress.js";
import { printable } from "./terminal.js";

interface Options extends Pick<Settings, "budget" | "tokenizer"> {
  readonly hasLogs: boolean;
  readonly prices?: Partial<Rates>;
  readonly comparison?: Comparison;
}

/** Before any work is done, since an input is the only record of its session. */
export async function checkPageFile(file: string, inputs: readonly string[]): Promise<void> {
  if (file === "-" || file === "") throw new KeepfoldError("INVALID_OPTION", "--html needs the name of a file");
  await refuseOverlap(inputs, [file]);
  // `--html *.jsonl` would take the first log for the page's name.
  if (!/\.html?$/i.test(file) && (await statOf(file))?.isFile()) {
    throw new KeepfoldError(
      "INVALID_OPTION",
      `--html would write over ${file}; name a new file or an earlier .html page`,
    );
  }
}

export async function writePage(file: string, recordings: readonly Recording[], options: Options): Promise<void> {
  const { tokenizer, hasLogs, prices, comparison } = options;
  const gauge = new Gauge({ tokenizer });
  const progress = progressBar(process.stderr);
  const total = recordings.reduce((sum, { responses }) => sum + responses.length, 0);
  let done = 0;
  const onRequest = () => progress.show("replaying", ++done, total);
  const sessions = [];
  for (const recording of recordings) {
    // A page gets passed on, and the folders that its files came from are nobody's business.
    const session = await measureSession({ ...recording, name: basename(recording.name) }, gauge);
    const budget = options.budget ?? session.limit?.budget;
    const caveats = hasLogs ? [LOGS_LACK] : [];
    sessions.push([
      session,
      { budget, tokenizer, tariff: tariffOf(session.model, prices), caveats, onRequest },
    ] as const);
  }
  await writeFiles([[file, await recordedPage(sessions, comparison).finally(progress.clear)]]);
  process.stderr.write(`Wrote ${printable(file)}. It holds the text of every message, so share it with care.\n`);
}
