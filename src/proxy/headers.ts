/** In order, with their own spelling, repeats included. */
export type HeaderList = readonly (readonly [name: string, value: string])[];

export const pairsOf = (raw: readonly string[]): HeaderList =>
  raw.flatMap((name, at) => (at % 2 === 0 ? [[name, raw[at + 1] ?? ""] as const] : []));

export const headerIn = (headers: HeaderList, wanted: string): string | undefined =>
  headers.find(([name]) => name.toLowerCase() === wanted)?.[1];

export const without = (headers: HeaderList, names: readonly string[]): HeaderList =>
  headers.filter(([name]) => !names.includes(name.toLowerCase()));

/** After a `Content-Length`, Node garbles or refuses a `Content-Disposition` that is not ASCII. */
export const lengthLast = (headers: HeaderList): HeaderList => [
  ...without(headers, ["content-length"]),
  ...headers.filter(([name]) => name.toLowerCase() === "content-length"),
];

const HOP_BY_HOP = [
  "connection",
  "keep-alive",
  "proxy-authenticate",
  "proxy-authorization",
  "proxy-connection",
  "te",
  "trailer",
  "transfer-encoding",
  "upgrade",
];

/** Leaves out what concerns only one connection (RFC 9110, 7.6.1). */
export function endToEnd(headers: HeaderList): HeaderList {
  const named = headerIn(headers, "connection")?.toLowerCase().split(",") ?? [];
  return without(headers, [...HOP_BY_HOP, ...named.map((name) => name.trim())]);
}
