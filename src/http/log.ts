import { type DestinationStream, type Logger, pino, stdTimeFunctions } from "pino";
import type { ServiceEvent } from "../service/options.js";

export function createLog(level: string, to: DestinationStream): Logger {
  return pino({ level, timestamp: stdTimeFunctions.isoTime, formatters: { level: (label) => ({ level: label }) } }, to);
}

export function logEvent(log: Logger, { name, ...fields }: ServiceEvent): void {
  if (name === "error") log.error(fields, "background work failed");
  else if (name === "turn.appended") log.debug(fields, name);
  else if ("status" in fields && (fields.status === "failed" || fields.status === "lost")) log.warn(fields, name);
  else log.info(fields, name);
}
