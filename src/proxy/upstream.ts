import { Readable } from "node:stream";
import { Agent, type Dispatcher, EnvHttpProxyAgent } from "undici";
import { KeepfoldError } from "../error.js";
import { isLoopback } from "../http/listen.js";
import type { Answer } from "../relay/hold-answer.js";
import { type HeaderList, headerIn, pairsOf } from "./headers.js";

export const PROVIDERS: Readonly<Record<string, string>> = {
  anthropic: "https://api.anthropic.com",
  openai: "https://api.openai.com/v1",
  gemini: "https://generativelanguage.googleapis.com",
  google: "https://generativelanguage.googleapis.com",
  openrouter: "https://openrouter.ai/api/v1",
  ollama: "http://127.0.0.1:11434/v1",
};

export function parseUpstream(given: string): URL {
  const name = given.trim().toLowerCase();
  const url = URL.parse(Object.hasOwn(PROVIDERS, name) ? (PROVIDERS[name] as string) : given);
  if (!url || !/^https?:$/.test(url.protocol)) {
    const names = Object.keys(PROVIDERS).join(", ");
    throw new KeepfoldError("INVALID_OPTION", `the upstream must be an http or https URL, or one of ${names}`);
  }
  if (url.username || url.password || url.search || url.hash) {
    const why = "the client sends its own credentials and parameters";
    throw new KeepfoldError("INVALID_OPTION", `the upstream's URL may hold no password, query or fragment: ${why}`);
  }
  return url;
}

export interface Outgoing {
  readonly method: string;
  /** With its query, as the client spelt it. */
  readonly target: string;
  readonly headers: HeaderList;
  readonly body: Dispatcher.RequestOptions["body"];
  readonly signal: AbortSignal;
}

export interface UpstreamAnswer extends Answer {
  readonly headers: HeaderList;
}

// A model may think for an hour. How long to wait is the client's choice, and its hanging up ends the request.
const PATIENT = { headersTimeout: 0, bodyTimeout: 0, maxHeaderSize: 256 * 1024 };

/** The one host that requests go to. Redirects are the client's to follow. */
export class Upstream {
  readonly #dispatcher: Dispatcher;
  readonly #base: string;

  constructor(readonly url: URL) {
    this.#dispatcher = isLoopback(url.hostname) ? new Agent(PATIENT) : new EnvHttpProxyAgent(PATIENT);
    this.#base = url.pathname.replace(/\/+$/, "");
  }

  /** A version such as `/v1` may end the upstream's URL, the client's, or both. */
  #pathFor(target: string): string {
    const version = /\/v\d[^/]*$/.exec(this.#base)?.[0];
    const isRepeated = version && target.startsWith(`${version}/`);
    return this.#base + (isRepeated ? target.slice(version.length) : target);
  }

  async send({ method, target, headers, body, signal }: Outgoing): Promise<UpstreamAnswer> {
    const response = await this.#dispatcher.request({
      origin: this.url.origin,
      path: this.#pathFor(target),
      method,
      headers: headers.flat(),
      body,
      signal,
      responseHeaders: "raw",
    });
    const received = pairsOf(response.headers as unknown as string[]);
    // Whoever reads the body hears of an error there. Until someone does, it must not end the process.
    response.body.on("error", () => undefined);
    return {
      status: response.statusCode,
      headers: received,
      contentType: headerIn(received, "content-type"),
      encoding: headerIn(received, "content-encoding"),
      // undici takes a 304's `Content-Length` for that of a body, and fails for want of one.
      body: response.statusCode === 304 ? Readable.from([]) : response.body,
      cancel: () => void response.body.destroy(),
    };
  }

  close(): Promise<void> {
    return this.#dispatcher.destroy();
  }
}
