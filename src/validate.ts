import { z } from "zod";
import { KeepfoldError, type KeepfoldErrorCode } from "./error.js";

const LONGEST_MESSAGE = 300;

export const name = z
  .string()
  .min(1)
  .max(200)
  .refine((text) => text.isWellFormed() && !/\p{Cc}/u.test(text), "must not hold control characters");

/** A name that can be a segment of a URL's path. */
export const pathName = name.refine((id) => id !== "." && id !== "..", "must not be a dot or two");

/** Cut short, since it may repeat the input's keys. */
export const describeIssue = (what: string, issue: z.core.$ZodIssue | undefined): string =>
  `${[what, ...(issue?.path ?? [])].join(".")}: ${issue?.message.slice(0, LONGEST_MESSAGE)}`;

export function parse<Schema extends z.ZodType>(
  what: string,
  schema: Schema,
  value: unknown,
  code: KeepfoldErrorCode = "INVALID_INPUT",
): z.infer<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  throw new KeepfoldError(code, describeIssue(what, parsed.error.issues[0]));
}
