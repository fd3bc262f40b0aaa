import type { Command } from "commander";
import { addCommand } from "./add-command.js";
import { flag } from "./flags.js";
import { proxyDbFlag } from "./proxy-flags.js";

export function addMcpCommand(program: Command): void {
  const options = [
    proxyDbFlag(),
    flag("--all-conversations", "let the agent read every stored conversation, and not only its own"),
  ];
  const examples = ["claude mcp add keepfold -- keepfold mcp", "keepfold mcp --db keepfold.db --all-conversations"];
  addCommand(
    program,
    "mcp",
    "Give an agent behind the proxy its folded history back, over MCP.",
    options,
    examples,
  ).action(async (flags, command: Command) => {
    // A mistyped location would become an empty database. The default may simply not have been used yet.
    if (command.getOptionValueSource("db") !== "default") await (await import("./recall-source.js")).existing(flags.db);
    await (await import("./mcp.js")).runMcp(flags);
  });
}
