import { type DestinationStream, destination, type Logger, pino, stdTimeFunctions } from "pino";
import { KeepfoldError } from "../error.js";
import type { ServiceEvent } from "../service/options.js";
import { asObject } from "../transcript/json.js";

/** Written as it happens, so that a process that is killed has said all that it did. */
export function createLog(level: string, to: DestinationStream = destination({ dest: 2, sync: true })): Logger {
  return pino({ level, timestamp: stdTimeFunctions.isoTime, formatters: { level: (label) => ({ level: label }) } }, to);
}

export function logEvent(log: Logger, { name, ...fields }: ServiceEvent): void {
  if (name === "error") log.error(fields, "background work failed");
  else if (name === "turn.appended") log.debug(fields, name);
  else if ("status" in fields && (fields.status === "failed" || fields.status === "lost")) log.warn(fields, name);
  else log.info(fields, name);
}

/** Drivers and parsers quote the data that they refuse, so a message is kept only as far as its first quotation. */
export function describeError(error: unknown): object {
  const cause = (error instanceof KeepfoldError && error.cause) || error;
  if (!(cause instanceof Error)) return { type: typeof cause };
  const frames = cause.stack?.split(cause.message || "\0").at(-1) ?? "";
  return {
    type: cause.name,
    code: asObject(cause).code,
    message: cause.message.split(/["'`\n]/, 1)[0],
    stack: frames.match(/(?<=^ {4}at ).*/gm)?.slice(0, 5),
  };
}
