import { type DestinationStream, destination, type Logger, pino, stdTimeFunctions } from "pino";
import type { ServiceEvent } from "../service/options.js";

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
