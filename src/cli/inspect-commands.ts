import type { Command } from "commander";
import { addCommand } from "./add-command.js";
import { budgetFlag, flag, INPUT, parseCount, requestFlags } from "./flags.js";
import { htmlFlag, replayFlags } from "./replay-flags.js";

export function addInspectCommands(program: Command): void {
  addCommand(
    program,
    "inspect",
    "Show what fills a context: by role, by tool, and its largest messages.",
    [
      budgetFlag(),
      ...requestFlags(),
      flag("--top <count>", "how many tools and messages to list").argParser(parseCount).default(10),
      flag("--json", "print JSON"),
      htmlFlag(),
    ],
    [
      "keepfold inspect request.json",
      "keepfold inspect session.jsonl --json",
      "keepfold inspect session.jsonl --budget 32k --html session.html",
    ],
  )
    .argument("<file>", INPUT)
    .action(async (file, flags) => (await import("./inspect.js")).runInspect(file, flags));

  addCommand(
    program,
    "replay",
    "Run recorded sessions turn by turn to compare policies and choose a budget.",
    replayFlags(),
    [
      "keepfold replay ~/.claude/projects/my-project/*.jsonl",
      "keepfold replay request.json --budget 32k,64k --model gpt-5 --json",
    ],
  )
    .argument("<files...>", INPUT)
    .action(async (files, flags) => (await import("./replay.js")).runReplay(files, flags));
}
