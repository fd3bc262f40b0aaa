import { createFirstKey } from "../http/keys.js";
import { listen } from "../http/listen.js";
import { serviceApp } from "../http/service-app.js";
import { INSPECTOR_PATH, serviceInspector } from "../inspector/service-inspector.js";
import { describeLocation } from "../store/database.js";
import { openService } from "./open-service.js";
import { runServer } from "./run-server.js";
import type { ServiceFlags } from "./server-flags.js";

interface Flags extends ServiceFlags {
  readonly port: number;
  readonly worker: boolean;
  readonly maxBody: number;
  readonly rateLimit: number;
}

export function runServe(flags: Flags): Promise<void> {
  return runServer(flags, async (starting) => {
    const { maxBody, rateLimit, concurrency } = flags;
    const { service, appOptions } = await openService(flags, starting);
    const app = serviceApp({ ...appOptions, maxBody, rateLimit, tenant: (name) => service.tenant(name) });
    app.route("/", serviceInspector(service, { token: appOptions.token, rateLimit }));
    const server = await listen(app, flags);
    starting.onStop(server.close);

    // Only once the port is ours, so that the one showing of the token is not spent on a start that fails.
    const token = appOptions.token ? undefined : await createFirstKey(service.database);
    if (token)
      process.stdout.write(`Created a token for the default tenant. It is not shown again:\nKEEPFOLD_TOKEN=${token}\n`);
    if (flags.worker) await service.startWorker({ concurrency });
    const listening = `keepfold is listening on ${server.url} with the database ${describeLocation(flags.db)}`;
    process.stdout.write(`${listening}\nThe inspector is at ${server.url}${INSPECTOR_PATH}\n`);
  });
}
