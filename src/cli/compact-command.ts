import type { Command } from "commander";
import { addCommand } from "./add-command.js";
import { budgetFlag, collect, flag, INPUT, requestFlags } from "./flags.js";
import { retentionFlags } from "./retention-flags.js";
import { summarizerFlags } from "./summarizer-flags.js";

export function addCompactCommand(program: Command): void {
  addCommand(
    program,
    "compact",
    "Fit a request to a token budget: the request goes to standard output, a report to standard error.",
    [
      budgetFlag(),
      flag("-o, --output <file>", "write the request to this file"),
      ...requestFlags(),
      flag("--attach <file>", "a text file to add after the fold (repeatable)").argParser(collect),
      ...retentionFlags(),
      ...summarizerFlags(),
      flag("--fold <file>", "go on from the fold in this file, if there is one, and save the new fold there"),
      flag("--db <path|url>", "store the originals here, for `keepfold recall`: an SQLite file or a postgres:// URL"),
      flag("--report <file>", "write the full report to this file, as JSON"),
      flag("--show-note", "print the note with the report"),
      flag("-q, --quiet", "print no report"),
    ],
    [
      "keepfold compact request.json --budget 8k -o small.json",
      'keepfold compact session.jsonl --budget 32k --pin "Never push to main." > request.json',
    ],
  )
    .argument("<file>", INPUT)
    .action(async (file, flags) => (await import("./compact.js")).runCompact(file, flags));
}
