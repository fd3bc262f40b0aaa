import type { Command, Option } from "commander";

export function addCommand(parent: Command, name: string, summary: string, options: Option[], examples: string[]) {
  const created = parent.command(name).description(summary);
  for (const option of options) created.addOption(option);
  return created.addHelpText("after", `\nExamples:\n${examples.map((example) => `  ${example}`).join("\n")}`);
}
