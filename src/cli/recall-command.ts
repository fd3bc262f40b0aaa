import type { Command } from "commander";

export function addRecallCommand(program: Command): void {
  program.command("recall").description("search and read the originals of what was folded");
}
