import { hash } from "node:crypto";

const HEADERS = ["authorization", "x-api-key", "x-goog-api-key", "api-key"];

/** Tells callers apart without holding what they authenticate with. Undefined for one who sends nothing. */
export function credentialOf(header: (name: string) => unknown, query: URLSearchParams): string | undefined {
  const given = [...HEADERS.map(header), query.get("key")];
  return given.some(Boolean) ? hash("sha256", JSON.stringify(given), "base64url") : undefined;
}
