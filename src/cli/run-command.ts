import { type Command, Option } from "commander";
import { addCommand } from "./add-command.js";
import { flag } from "./flags.js";
import { proxyFlags } from "./proxy-flags.js";

export function addRunCommand(program: Command): void {
  const options = [
    // With no variable: one that was set for a proxy would send every client's key to that proxy's provider.
    new Option("--upstream <url|name>", "where to forward to (default: the base URL that the client is set up with)"),
    ...proxyFlags(),
    flag("--no-mcp", "do not give the client the recall tool"),
    flag("--log-file <file>", "append the proxy's log to this file"),
  ];
  const examples = ["keepfold run -- claude", 'keepfold run --budget 80k -- codex exec "Fix the failing test."'];
  addCommand(program, "run", "Run an agent's client behind a private proxy.", options, examples)
    .usage("[options] -- <client> [its arguments]")
    .argument("<client...>", "claude, codex, gemini, opencode or pi, and its arguments")
    .action(async (command, flags) => (await import("./run.js")).runClient(command, flags));
}
