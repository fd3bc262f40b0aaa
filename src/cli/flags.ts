import { InvalidArgumentError, Option } from "commander";

/** A flag that can also be set as `KEEPFOLD_<NAME>`. */
export function flag(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`KEEPFOLD_${option.name().toUpperCase().replaceAll("-", "_")}`);
}

const UNITS: Record<string, number> = { "": 1, k: 1000, m: 1_000_000 };

/** Reads 8000, 8,000, 8k or 1.5m. */
export function parseCount(text: string): number {
  const [, digits, unit = ""] =
    /^(\d+(?:\.\d+(?=[km]))?|\d{1,3}(?:[,_]\d{3})+)([km]?)$/.exec(text.trim().toLowerCase()) ?? [];
  if (!digits) throw new InvalidArgumentError("Give a whole number such as 8000 or 8k.");
  return Math.round(Number(digits.replace(/[,_]/g, "")) * (UNITS[unit] ?? 1));
}

export function parseShare(text: string): number {
  if (!/^(?:0?\.\d+|0|1(?:\.0+)?)$/.test(text)) throw new InvalidArgumentError("Give a number from 0 to 1.");
  return Number(text);
}

export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export const requestFlags = (): Option[] => [
  flag("-m, --model <name>", "the model that will read it (default: the request's)"),
  flag(
    "-f, --format <name>",
    "anthropic, openai-chat, openai-responses, gemini, bedrock or ai-sdk (default: detected)",
  ),
  flag("-t, --tokenizer <name>", "count with o200k or cl100k and take that as exact"),
];

export const budgetFlag = (fallback = "from the model's window"): Option =>
  flag("-b, --budget <tokens>", `most tokens in the whole request, such as 8k (default: ${fallback})`).argParser(
    parseCount,
  );

/** Describes a command's argument that holds a history. */
export const INPUT =
  "a request body or list of messages as JSON, a session log of Claude Code, Codex, pi, opencode or Gemini CLI, or - for standard input";
