import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { isToken } from "../http/is-token.js";
import { isLoopback } from "../http/listen.js";
import type { Refusal } from "../relay/refusal.js";

export const TOKEN_HEADER = "x-keepfold-token";
/** For a client that can be given nothing but a base URL. */
const TOKEN_IN_PATH = /^\/_token\/([^/?]+)(?=\/)/;

export interface Access {
  readonly host: string;
  readonly token: string;
  /** Further names by which the proxy is reached. */
  readonly allowHosts: readonly string[];
}

/** The request's path and query. A host in it is ignored, as is the `Host` header: the upstream is fixed. */
export function targetOf({ url = "/" }: IncomingMessage): { target: string; tokenInPath: string | undefined } {
  const target = url.replace(/^[a-z][\w+.-]*:\/\/[^/?]*\/?/i, "/");
  return { target: target.replace(TOKEN_IN_PATH, ""), tokenInPath: TOKEN_IN_PATH.exec(target)?.[1] };
}

const forbidden = (message: string): Refusal => ({ status: 403, code: "UNAUTHORIZED", message });

/** A page on another site can reach loopback, and can make its own name resolve to it. */
export function refuseForeign(
  { headers: { host = "", origin } }: IncomingMessage,
  access: Access,
): Refusal | undefined {
  const name = URL.parse(`http://${host}`)?.hostname ?? "";
  const isOwn =
    isLoopback(name) ||
    [access.host, ...access.allowHosts].some((allowed) => allowed.toLowerCase() === name) ||
    (!isLoopback(access.host) && isIP(name.replace(/^\[|\]$/g, "")) !== 0);
  if (!isOwn) return forbidden("this Host is not one of the proxy's names; add it with --allow-host");
  if (origin !== undefined && URL.parse(origin)?.host !== host)
    return forbidden("requests from other sites are refused");
  return undefined;
}

/** Why a request may not be forwarded, if it may not. */
export function refuseForwarding(request: IncomingMessage, access: Access): Refusal | undefined {
  const { target, tokenInPath } = targetOf(request);
  const { upgrade = "", origin, host } = request.headers;
  if (!isLoopback(access.host)) {
    if (
      ![request.headers[TOKEN_HEADER], tokenInPath].some(
        (given) => typeof given === "string" && isToken(given, access.token),
      )
    ) {
      const message = `send the proxy's token as the ${TOKEN_HEADER} header, or start the path with /_token/TOKEN`;
      return { status: 401, code: "UNAUTHORIZED", message };
    }
  } else if (request.headers["sec-fetch-site"] === "same-origin" || (origin && URL.parse(origin)?.host === host)) {
    // The provider judges a page by its Origin, but cannot see that it has borrowed the proxy's address.
    const foreign = refuseForeign(request, access);
    if (foreign) return foreign;
  }
  if (/websocket/i.test(upgrade)) {
    return { status: 426, code: "INVALID_INPUT", message: "a WebSocket is not proxied; use HTTP" };
  }
  const [path = ""] = target.split("?", 1);
  if (!path.startsWith("/") || /(?:[/\\]|%2f|%5c)(?:\.|%2e){2}(?:[/\\;]|%2f|%5c|$)/i.test(path)) {
    return { status: 400, code: "INVALID_INPUT", message: "a path may not leave the upstream's own" };
  }
  return undefined;
}
