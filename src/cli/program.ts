import { createRequire } from "node:module";
import { Command } from "commander";
import { addCommand } from "./add-command.js";
import { collect, flag, parseCount, parseShare, requestFlags } from "./flags.js";
import { addRecallCommand } from "./recall-command.js";
import { replayFlags } from "./replay-flags.js";
import { addServiceCommands } from "./service-commands.js";
import { summarizerFlags } from "./summarizer-flags.js";

const INPUT =
  "a request body or list of messages as JSON, a session log of Claude Code, Codex, pi, opencode or Gemini CLI, or - for standard input";

/** Commands load their code when they run, so that `--help` is instant. */
export function createProgram(): Command {
  const { version } = createRequire(import.meta.url)("../../package.json");
  const program = new Command("keepfold")
    .description("Keeps an LLM agent's context inside its token budget.")
    .version(version)
    .exitOverride()
    // A mistyped flag is repeated back, and its value may be a URL with a password.
    .configureOutput({
      outputError: (text, write) => write(text.replace(/^error:/, "keepfold:").replace(/(?<=:\/\/).*@/, "")),
    })
    .addHelpText("after", "\nExit codes: 0 done, 1 refused or failed, 2 wrong usage.")
    // Commander takes a switch as on whenever its variable exists, even as 0.
    .hook("preAction", (_, running) => {
      for (const option of running.options) {
        const isOff =
          (option.isBoolean() || option.negate) &&
          /^(?:0|false|no|off|)$/i.test(process.env[option.envVar ?? ""] ?? "1");
        const name = option.attributeName();
        if (isOff && running.getOptionValueSource(name) === "env") running.setOptionValue(name, option.negate);
      }
    });

  const budget = () =>
    flag(
      "-b, --budget <tokens>",
      "most tokens in the whole request, such as 8k (default: from the model's window)",
    ).argParser(parseCount);

  addCommand(
    program,
    "compact",
    "Fit a request to a token budget: the request goes to standard output, a report to standard error.",
    [
      budget(),
      flag("-o, --output <file>", "write the request to this file"),
      ...requestFlags(),
      flag("--pin <text>", "text to keep word for word (repeatable)").argParser(collect),
      flag("--attach <file>", "a text file to add after the fold (repeatable)").argParser(collect),
      flag("--protect-tool <name>", "keep this tool's calls exactly where they fit (repeatable)").argParser(collect),
      flag("--keep-tail-ratio <share>", "most of the history to keep exactly (default: 0.35)").argParser(parseShare),
      flag("--oversize <mode>", "for a newest step that is too large (default: shorten)").choices([
        "shorten",
        "refuse",
      ]),
      flag("--max-bytes <bytes>", "limit on the request's size (default: the provider's)").argParser(parseCount),
      flag("--max-images <count>", "limit on its images (default: the provider's)").argParser(parseCount),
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

  addCommand(
    program,
    "inspect",
    "Show what fills a context: by role, by tool, and its largest messages.",
    [
      budget(),
      ...requestFlags(),
      flag("--top <count>", "how many tools and messages to list").argParser(parseCount).default(10),
      flag("--json", "print JSON"),
    ],
    ["keepfold inspect request.json", "keepfold inspect session.jsonl --json"],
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

  addRecallCommand(program);
  addServiceCommands(program);
  return program;
}
