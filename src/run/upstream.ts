import { KeepfoldError } from "../error.js";
import { isLoopback } from "../http/listen.js";
import { PROVIDERS, parseUpstream } from "../proxy/upstream.js";
import type { Route } from "./client.js";

/** Where clients go unless they are told otherwise. */
export const ORIGINS = {
  anthropic: parseUpstream("anthropic").origin,
  openai: parseUpstream("openai").origin,
  gemini: parseUpstream("gemini").origin,
};

const isProvider = ({ origin, hostname }: URL): boolean =>
  !isLoopback(hostname) && Object.values(PROVIDERS).some((url) => new URL(url).origin === origin);

/** Where the proxy forwards to: what the user gave, or else where the client would have gone. */
export function upstreamOf(name: string, { baseUrl, versionPath }: Route, given: string | undefined): URL {
  // A placeholder in braces is filled in by the client, in a way of its own.
  const own = typeof baseUrl === "string" && /^https?:\/\/[^{]*$/i.test(baseUrl) ? URL.parse(baseUrl) : null;
  if (given === undefined) {
    if (own) return own;
    const why = typeof baseUrl === "string" ? "its base URL is not a plain http or https URL" : baseUrl.doubt;
    const remedy = "To name the place yourself, give --upstream";
    throw new KeepfoldError("INVALID_OPTION", `cannot tell where ${name} sends its requests, since ${why}. ${remedy}`);
  }
  const upstream = parseUpstream(given);
  if (own && own.origin !== upstream.origin && isProvider(upstream)) {
    const why = `${name} is set up for ${own.host}, whose key must not go to ${upstream.host}`;
    throw new KeepfoldError("INVALID_OPTION", why);
  }
  return upstream.pathname === "/" && versionPath ? new URL(versionPath, upstream) : upstream;
}
