import { workerData } from "node:worker_threads";
import { proxyInspector } from "../inspector/proxy-inspector.js";
import { openDatabase } from "../store/database.js";
import { Journal } from "./journal.js";
import { DAY_MS, purge } from "./purge.js";
import type { Settings } from "./settings.js";
import { serveThread } from "./thread.js";

// Database work that no request waits for: the journal, expiry and the inspector.

async function open({ db = "", retentionDays, run, token }: Settings) {
  const database = await openDatabase(db);
  const journal = new Journal(database, run);
  const inspector = proxyInspector(database, token);
  return {
    file: journal.file.bind(journal),
    expire: () => purge(database, Math.floor(Date.now() - retentionDays * DAY_MS)),
    async inspect(url: string, init: { method: string; headers: [string, string][] }) {
      const response = await inspector.fetch(new Request(url, init));
      return {
        status: response.status,
        headers: [...response.headers],
        body: new Uint8Array(await response.arrayBuffer()),
      };
    },
    async close() {
      await journal.idle();
      await database.close();
    },
  };
}

export type ClerkApi = Awaited<ReturnType<typeof open>>;

serveThread(() => open(workerData));
