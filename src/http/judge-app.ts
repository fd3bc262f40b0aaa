import { stream } from "hono/streaming";
import type { Logger } from "pino";
import { describeError } from "../describe-error.js";
import { KeepfoldError } from "../error.js";
import { type CompactorEvent, foldInput, type MemoryCompactor } from "../service/compactor.js";
import { bears, unauthorized } from "./auth.js";
import { type App, baseApp } from "./base-app.js";
import { readJson } from "./read-json.js";

export interface JudgeAppOptions {
  readonly compactor: MemoryCompactor;
  readonly log: Logger;
  /** In bytes. */
  readonly maxBody: number;
  readonly token?: string | undefined;
}

/** Serves a compactor to workers: a `FoldInput` in, one event a line out. */
export function judgeApp({ compactor, log, maxBody, token }: JudgeAppOptions): App {
  return baseApp({ log }).post("/v1/fold", async (c) => {
    // Any web page can post to loopback, and would spend the summarizer's key. Browsers name their origin.
    if (token ? !bears(c, token) : c.req.header("origin")) throw unauthorized();
    const { signal } = c.req.raw;
    const { data: input, error } = foldInput.safeParse(await readJson(c.req.raw, maxBody));
    if (error) {
      const [issue] = error.issues;
      throw new KeepfoldError("INVALID_INPUT", `${issue?.path.join(".") || "the body"}: ${issue?.message}`);
    }

    c.header("Content-Type", "application/x-ndjson");
    return stream(c, async (out) => {
      const send = (event: CompactorEvent) => out.writeln(JSON.stringify(event));
      try {
        for await (const event of compactor(input, { signal })) {
          if (signal.aborted) return;
          await send(event);
        }
      } catch (error) {
        if (signal.aborted) return;
        log.error({ error: describeError(error) }, "fold failed");
        const message = error instanceof KeepfoldError ? error.message : "the judge failed; its log says why";
        await send({ type: "error", message });
      }
    });
  });
}
