import { createRequire } from "node:module";
import { Command } from "commander";
import { addCompactCommand } from "./compact-command.js";
import { addHandoffCommands } from "./handoff-commands.js";
import { addInspectCommands } from "./inspect-commands.js";
import { addMcpCommand } from "./mcp-command.js";
import { addProxyCommands } from "./proxy-commands.js";
import { addRecallCommand } from "./recall-command.js";
import { addRunCommand } from "./run-command.js";
import { addServiceCommands } from "./service-commands.js";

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

  addCompactCommand(program);
  addInspectCommands(program);
  addProxyCommands(program);
  addRunCommand(program);
  addRecallCommand(program);
  addMcpCommand(program);
  addServiceCommands(program);
  addHandoffCommands(program);
  return program;
}
