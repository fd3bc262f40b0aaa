import { KeepfoldError } from "./error.js";

/** Drivers and parsers quote the data that they refuse, so a message is kept only as far as its first quotation. */
export function describeError(error: unknown): { type: string; code?: unknown; message?: string; stack?: string[] } {
  const cause = (error instanceof KeepfoldError && error.cause) || error;
  if (!(cause instanceof Error)) return { type: typeof cause };
  const frames = cause.stack?.split(cause.message || "\0").at(-1) ?? "";
  return {
    type: cause.name,
    code: "code" in cause ? cause.code : undefined,
    message: cause.message.split(/["'`\n]/, 1)[0],
    stack: frames.match(/(?<=^ {4}at ).*/gm)?.slice(0, 5),
  };
}
