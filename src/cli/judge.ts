import { KeepfoldError } from "../error.js";
import { judgeApp } from "../http/judge-app.js";
import { isLoopback, listen } from "../http/listen.js";
import { engineCompactor } from "../service/engine-compactor.js";
import { runServer, tokenFrom } from "./run-server.js";
import type { ServerFlags } from "./server-flags.js";
import { type SummarizerFlags, summarizerOf } from "./summarizer-flags.js";

interface Flags extends ServerFlags, SummarizerFlags {
  readonly port: number;
  readonly maxBody: number;
}

export function runJudge(flags: Flags): Promise<void> {
  return runServer(flags, async ({ log, onStop }) => {
    const token = tokenFrom("KEEPFOLD_JUDGE_TOKEN");
    if (!token && !isLoopback(flags.host)) {
      throw new KeepfoldError("INVALID_OPTION", `set KEEPFOLD_JUDGE_TOKEN to listen on ${flags.host}`);
    }
    const compactor = engineCompactor({ summarizer: summarizerOf(flags) });
    const server = await listen(judgeApp({ compactor, log, token, maxBody: flags.maxBody }), flags);
    onStop(server.close);
    process.stdout.write(`keepfold judge is listening on ${server.url} and folds at POST /v1/fold\n`);
  });
}
