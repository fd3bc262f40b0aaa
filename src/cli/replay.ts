import { type CompactOptions, checkOptions } from "../compactor/options.js";
import { KeepfoldError } from "../error.js";
import { replay } from "../replay/replay.js";
import { openRecording, type Recording } from "../replay/session.js";
import { nameOf } from "./files.js";
import { checkPageFile, writePage } from "./inspect-html.js";
import { withRequest } from "./load-request.js";
import { adviceOf, limitsOf } from "./replay-advice.js";
import { progressBar } from "./replay-progress.js";
import { comparisonOf, describeReplay } from "./replay-report.js";
import { printable } from "./terminal.js";

type Reading = Pick<CompactOptions, "model" | "format">;

interface Flags extends Reading, Pick<CompactOptions, "tokenizer"> {
  readonly budget?: number[];
  readonly inputPrice?: number;
  readonly cacheReadPrice?: number;
  readonly cacheWritePrice?: number;
  readonly json?: boolean;
  readonly html?: string;
}

export async function runReplay(files: readonly string[], flags: Flags): Promise<void> {
  const { model, format, tokenizer, html } = flags;
  checkOptions("compact", { model, format, tokenizer });
  if (html !== undefined) await checkPageFile(html, files);
  const prices = { input: flags.inputPrice, cacheRead: flags.cacheReadPrice, cacheWrite: flags.cacheWritePrice };
  const { recordings, hasLogs } = await load(files, { model, format });

  const progress = progressBar(process.stderr);
  const options = { budgets: flags.budget, tokenizer, prices, onProgress: progress.show };
  const found = await replay(recordings, options).finally(progress.clear);
  const [advice, limits] = [adviceOf(found, hasLogs), limitsOf(found, hasLogs)];
  const text = flags.json
    ? JSON.stringify({ ...found, advice: { ...found.advice, text: advice.join(" ") }, limits }, null, 2)
    : describeReplay(found, advice, limits).join("\n");
  process.stdout.write(`${text}\n`);
  if (html === undefined) return;
  const budget = found.timeline.budget ?? flags.budget?.[0];
  await writePage(html, recordings, {
    budget,
    tokenizer,
    hasLogs,
    prices,
    comparison: comparisonOf(found, advice, limits),
  });
}

/** A folder of logs often holds a session that was never answered. That one is skipped rather than failing the rest. */
async function load(files: readonly string[], { model, format }: Reading) {
  const recordings: Recording[] = [];
  const warnings: string[] = [];
  let hasLogs = false;
  for (const file of new Set(files)) {
    await withRequest(file, async (loaded) => {
      const recording = openRecording(nameOf(file), loaded.request, { model, format: format ?? loaded.format });
      warnings.push(...loaded.warnings.map((warning) => `${nameOf(file)}: ${warning}`));
      if (recording.responses.length > 0) {
        recordings.push(recording);
        hasLogs ||= loaded.source !== "request";
      } else warnings.push(`${nameOf(file)}: skipped, as it has no model response`);
    });
  }
  if (recordings.length === 0) {
    throw new KeepfoldError("INVALID_INPUT", `${files.map(nameOf).join(", ")}: no model response to replay`);
  }
  for (const warning of warnings) process.stderr.write(`warning: ${printable(warning)}\n`);
  return { recordings, hasLogs };
}
