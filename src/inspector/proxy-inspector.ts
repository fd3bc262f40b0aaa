import { bears, unauthorized } from "../http/auth.js";
import type { Database } from "../store/database.js";
import { inspectorApp } from "./inspector-app.js";
import { proxySource } from "./proxy-source.js";

/** Serves the page at `/_keepfold/`, and its data beneath that to whoever bears the token. */
export function proxyInspector(
  database: Database,
  token: string,
): { fetch(request: Request): Promise<Response> | Response } {
  const source = proxySource(database);
  return inspectorApp("/_keepfold", (c) => {
    if (!bears(c, token)) throw unauthorized();
    return source;
  });
}
