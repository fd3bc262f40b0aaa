import type { Command } from "commander";

export function addHandoffCommands(_program: Command): void {}
