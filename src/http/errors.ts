import type { Context } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { z } from "zod";
import { KeepfoldError, type KeepfoldErrorCode } from "../error.js";

export const errorBody = z.object({ error: z.object({ code: z.string(), message: z.string() }) });

const STATUS: Partial<Record<KeepfoldErrorCode, ContentfulStatusCode>> = {
  INVALID_INPUT: 400,
  INVALID_OPTION: 400,
  BUDGET_REQUIRED: 400,
  UNAUTHORIZED: 401,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  CONFLICT: 409,
  HANDOFF_BLOCKED: 409,
  STALE_EPOCH: 409,
  TRANSFER_EXPIRED: 410,
  INPUT_TOO_LARGE: 413,
  OVER_BUDGET: 422,
  INVALID_RESULT: 422,
  RATE_LIMITED: 429,
  UNAVAILABLE: 503,
};

const OUR_FAULT = { code: "UNAVAILABLE", message: "the service could not complete the request; its log says why" };

/** A database that is down, restarting, full or busy: the system's codes, PostgreSQL's, SQLite's, then pg's words. */
const isOutage = ({ code = "", message }: NodeJS.ErrnoException) =>
  /^(?:E(?!RR_)[A-Z_]+|(?:08|53|57)\w{3}|25P03|SQLITE_(?:BUSY|FULL|IOERR)\w*)$/.test(code) ||
  /^Connection terminated|trying to connect|is not queryable/.test(message);

/** A refusal is explained to the client. A failure of ours is explained only to the log. */
export function answerError(error: Error, c: Context): Response {
  if (!(error instanceof KeepfoldError)) return c.json({ error: OUR_FAULT }, isOutage(error) ? 503 : 500);
  const status = STATUS[error.code] ?? (error.code.startsWith("CAPSULE_") ? 422 : 500);
  if (status === 401) c.header("WWW-Authenticate", "Bearer");
  return c.json({ error: status < 500 ? { code: error.code, message: error.message } : OUR_FAULT }, status);
}

export const unavailable = (cause: unknown): never => {
  throw new KeepfoldError("UNAVAILABLE", "the database cannot be reached", { cause });
};
