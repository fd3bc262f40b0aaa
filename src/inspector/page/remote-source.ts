import type { Source } from "../data.js";

export class Unauthorized extends Error {}

/** The server that served the page. The token travels in a header, and nowhere else. */
export function remoteSource(token: string): Source {
  const call =
    (name: keyof Source, method = "GET") =>
    async (ask: object) => {
      // A header cannot hold such a token, so no server has it.
      if (/[^ -~]/.test(token)) throw new Unauthorized();
      const query = new URLSearchParams(Object.entries(ask).map(([key, value]) => [key, `${value}`]));
      const url = `${location.origin}${location.pathname.replace(/\/$/, "")}/data/${name}?${query}`;
      const response = await fetch(url, { method, headers: { authorization: `Bearer ${token}` } }).catch(() => {
        throw new Error("the server cannot be reached");
      });
      if (response.status === 401) throw new Unauthorized("the token is no longer accepted");
      if (response.ok) return response.json();
      const refusal = await response.json().catch(() => undefined);
      throw new Error(refusal?.error?.message ?? `the server answered ${response.status}`);
    };
  return {
    overview: call("overview"),
    session: call("session"),
    view: call("view"),
    previews: call("previews"),
    original: call("original"),
    search: call("search"),
    retry: call("retry", "POST"),
  };
}
