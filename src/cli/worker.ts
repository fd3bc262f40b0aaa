import { listen } from "../http/listen.js";
import { workerApp } from "../http/worker-app.js";
import { describeLocation } from "../store/database.js";
import { openService } from "./open-service.js";
import { runServer } from "./run-server.js";
import type { ServiceFlags } from "./server-flags.js";

export function runWorker(flags: ServiceFlags & { readonly port?: number }): Promise<void> {
  return runServer(flags, async (starting) => {
    const { host, port, concurrency } = flags;
    const { service, appOptions } = await openService(flags, starting);
    const server = port === undefined ? undefined : await listen(workerApp(appOptions), { host, port });
    if (server) starting.onStop(server.close);
    await service.startWorker({ concurrency });
    const state = server ? `listening on ${server.url}` : "running";
    process.stdout.write(`keepfold worker is ${state} with the database ${describeLocation(flags.db)}\n`);
  });
}
