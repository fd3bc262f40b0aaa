import { InvalidArgumentError, type Option } from "commander";
import { flag, parseCount, requestFlags } from "./flags.js";

/** Reads 32k,64k as two budgets and 32,000 as one, as the other commands do. */
function parseBudgets(text: string, earlier: number[] = []): number[] {
  const budgets = (/^\d{1,3}(?:,\d{3})+$/.test(text) ? [text] : text.split(",")).map(parseCount);
  if (budgets.includes(0)) throw new InvalidArgumentError("Give budgets above 0, such as 32k,64k.");
  return [...earlier, ...budgets];
}

function parsePrice(text: string): number {
  if (!/^\d*\.?\d+$/.test(text)) throw new InvalidArgumentError("Give US dollars per million tokens, such as 2.5.");
  return Number(text);
}

const price = (name: string, what: string) =>
  flag(`--${name}-price <usd>`, `price of a million ${what} (default: the model's)`).argParser(parsePrice);

export const htmlFlag = (): Option => flag("--html <file>", "also write the inspector, as one self-contained page");

export const replayFlags = (): Option[] => [
  flag(
    "-b, --budget <tokens>",
    "budgets to try, such as 32k,64k (repeatable; default: from the sessions' sizes and the model's window)",
  ).argParser(parseBudgets),
  ...requestFlags(),
  price("input", "input tokens"),
  price("cache-read", "tokens read from the cache"),
  price("cache-write", "tokens written to the cache"),
  flag("--json", "print JSON"),
  htmlFlag(),
];
