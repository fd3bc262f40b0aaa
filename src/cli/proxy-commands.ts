import type { Command } from "commander";
import { addCommand } from "./add-command.js";
import { collect, flag } from "./flags.js";
import { proxyDbFlag, proxyFlags } from "./proxy-flags.js";
import { parseDays, portFlag, serverFlags } from "./server-flags.js";

export function addProxyCommands(program: Command): void {
  addCommand(
    program,
    "proxy",
    "Stand between any client and its provider, and fold its requests. Beyond loopback it needs KEEPFOLD_TOKEN.",
    [
      flag(
        "-u, --upstream <url|name>",
        "the provider: a base URL, anthropic, openai, gemini, openrouter or ollama",
      ).makeOptionMandatory(),
      portFlag("the port").default(7410),
      ...proxyFlags(),
      ...serverFlags(),
      flag("--allow-host <name>", "a further name by which the inspector is reached (repeatable)").argParser(collect),
    ],
    ["keepfold proxy --upstream anthropic", "keepfold proxy --upstream http://127.0.0.1:8000/v1 --budget 32k"],
  ).action(async (flags) => (await import("./proxy.js")).runProxy(flags));

  addCommand(
    program,
    "purge",
    "Erase the originals, folds and records that the proxy has stored.",
    [proxyDbFlag(), flag("--older-than <days>", "only what has not been used for this long").argParser(parseDays)],
    ["keepfold purge", "keepfold purge --older-than 1"],
  ).action(async (flags) => (await import("./purge.js")).runPurge(flags));
}
