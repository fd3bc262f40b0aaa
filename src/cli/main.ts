#!/usr/bin/env node
import { CommanderError } from "commander";
import { KeepfoldError, messageOf } from "../error.js";
import { createProgram } from "./program.js";
import { printable } from "./terminal.js";

// A reader that stops early, such as `head`, is no failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code === "EPIPE") process.exit(0);
  process.stderr.write(`keepfold: cannot write to standard output: ${error.message}\n`);
  process.exit(1);
});

try {
  await createProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else {
    const code = error instanceof KeepfoldError ? error.code : undefined;
    const hint = code === "BUDGET_REQUIRED" ? ", such as --budget 32k" : "";
    process.stderr.write(`keepfold: ${printable(messageOf(error))}${hint}${code ? ` (${code})` : ""}\n`);
    process.exitCode = code === "INVALID_OPTION" ? 2 : 1;
  }
}
