import { KeepfoldError } from "../error.js";
import { readInput } from "../logs/read-input.js";
import { shieldLongNumbers } from "../transcript/long-numbers.js";
import { nameOf, readText } from "./files.js";

export type Loaded = ReturnType<typeof readInput>;

/** Runs a job on the request in a file, naming that file in whatever is wrong with its content. */
export async function withRequest<Value>(file: string, job: (loaded: Loaded) => Promise<Value>): Promise<Value> {
  const text = await readText(file);
  try {
    const loaded = readInput(shieldLongNumbers(text));
    return await job(loaded);
  } catch (error) {
    if (!(error instanceof KeepfoldError) || !error.code.includes("INPUT")) throw error;
    throw new KeepfoldError(error.code, `${nameOf(file)}: ${error.message}`, { cause: error });
  }
}

export const describeSource = ({ source }: Loaded, format: string, model: string | undefined): string =>
  [source === "request" ? format : `${source} log as ${format}`, model].filter(Boolean).join(", ");
