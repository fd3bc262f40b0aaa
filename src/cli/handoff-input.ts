import { inspect } from "../compactor/inspect.js";
import type { CompactOptions } from "../compactor/options.js";
import { KeepfoldError } from "../error.js";
import { type CapsuleInput, type Pressure, pressureOf } from "../handoff/index.js";
import { workerRecord } from "../handoff/swarm/api.js";
import { parseValues } from "../logs/parse-values.js";
import { readInput } from "../logs/read-input.js";
import { isObject, type JsonObject } from "../transcript/json.js";
import { parse } from "../validate.js";
import { nameOf, readText } from "./files.js";
import { printable } from "./terminal.js";

export interface InputFlags extends Pick<CompactOptions, "budget" | "model" | "format" | "tokenizer"> {
  readonly record?: string;
  readonly prepareAt?: number;
  readonly transcript?: string;
}

/** Joins the brief, the service's record, the transcript and the flags. What it gives is still to be validated. */
export async function readHandoffInput(file: string | undefined, flags: InputFlags): Promise<CapsuleInput> {
  const input = file === undefined ? {} : await readObject(file);
  if (flags.record !== undefined) {
    const record = await readObject(flags.record);
    const { swarmId, workerId, epoch, worker } = parse(`${nameOf(flags.record)}: record`, workerRecord, record);
    const recorded = { swarmId, workerId, sourceEpoch: epoch, worker };
    const twice = Object.keys(recorded).find((key) => key in input);
    if (twice) throw usage(`\`${twice}\` is in the brief and in --record; take it out of the brief`);
    Object.assign(input, recorded);
  }
  input.prepareAtRatio = flags.prepareAt ?? input.prepareAtRatio;
  if (input.prepareAtRatio === undefined) throw usage("give --prepare-at, or `prepareAtRatio` in the brief");
  if (input.worker === undefined) throw usage("give --record, or `worker` in the brief");

  if (flags.transcript !== undefined) {
    const text = await readText(flags.transcript);
    const { request, format, warnings } = naming(flags.transcript, () => readInput(text));
    for (const warning of warnings) process.stderr.write(`warning: ${printable(warning)}\n`);
    input.pressure ??= await measure(request, { ...flags, format: flags.format ?? format });
    if (input.summary === undefined) Object.assign(input, { transcript: text, format: flags.format ?? input.format });
  }
  if (input.pressure === undefined) throw usage("give --transcript, or `pressure` in the brief");
  return input as CapsuleInput;
}

const usage = (message: string) => new KeepfoldError("INVALID_OPTION", message);

async function measure(request: unknown, { budget, model, format, tokenizer }: InputFlags): Promise<Pressure> {
  const counted = await inspect(request, { budget, model, format, tokenizer }, 0);
  if (counted.budget !== undefined) return pressureOf({ before: counted.total, budget: counted.budget });
  throw new KeepfoldError("BUDGET_REQUIRED", "the carrier's window is unknown: give a budget");
}

async function readObject(file: string): Promise<JsonObject> {
  const text = await readText(file);
  return naming(file, () => {
    const { values, cutOffset } = parseValues(text);
    const value = values.length === 1 && cutOffset === undefined && values[0]?.value;
    if (isObject(value)) return value;
    throw new KeepfoldError("INVALID_INPUT", "expected one JSON object");
  });
}

function naming<Value>(file: string, read: () => Value): Value {
  try {
    return read();
  } catch (cause) {
    if (!(cause instanceof KeepfoldError)) throw cause;
    throw new KeepfoldError(cause.code, `${nameOf(file)}: ${cause.message}`, { cause });
  }
}
