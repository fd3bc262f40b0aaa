import { KeepfoldError, type Report } from "../../src/index.js";

/** Makes any write to the value throw. Bytes and URLs cannot be frozen and are left alone. */
export function deepFreeze<T>(value: T): T {
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value) || value instanceof URL) return value;
  for (const child of Object.values(value)) deepFreeze(child);
  return Object.freeze(value);
}

export const throughJson = <T>(value: T): T => JSON.parse(JSON.stringify(value));

/** Every string in the value, one to a line. */
export function textOf(value: unknown): string {
  if (typeof value === "string") return value;
  return typeof value === "object" && value !== null ? Object.values(value).map(textOf).join("\n") : "";
}

/** The refusal that the promise has to end in. */
export async function refusal(promise: Promise<unknown>): Promise<KeepfoldError> {
  const error = await promise.then(
    () => new Error("expected a refusal, got a result"),
    (error: unknown) => error,
  );
  if (error instanceof KeepfoldError) return error;
  throw error;
}

/** Indexes of the messages that met this fate. */
export const withFate = ({ messages }: Report, fate: Report["messages"][number]["fate"]) =>
  messages.flatMap((message) => (message.fate === fate ? message.index : []));
