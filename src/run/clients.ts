import { parse } from "node:path";
import { KeepfoldError } from "../error.js";
import type { Client } from "./client.js";
import { claude } from "./clients/claude.js";
import { codex } from "./clients/codex.js";
import { gemini } from "./clients/gemini.js";
import { opencode } from "./clients/opencode.js";
import { pi } from "./clients/pi.js";

const CLIENTS = new Map(Object.entries({ claude, codex, gemini, opencode, pi }));

/** By the executable's name, with or without a folder. */
export function clientOf(command: string): Client {
  const client = CLIENTS.get(parse(command).name);
  if (client) return client;
  const known = [...CLIENTS.keys()].join(", ");
  throw new KeepfoldError("INVALID_OPTION", `run knows ${known}, and not ${command}: put it behind \`keepfold proxy\``);
}
