import { workerData } from "node:worker_threads";
import { proxyInspector } from "../inspector/proxy-inspector.js";
import { failed } from "../relay/notice.js";
import type { Ending, Ticket } from "../relay/plan.js";
import { openDatabase } from "../store/database.js";
import { Journal } from "./journal.js";
import { DAY_MS, purge } from "./purge.js";
import type { Settings } from "./settings.js";
import { serveThread } from "./thread.js";

// Database work that no request waits for: the journal, expiry and the inspector.
// Failures go back as notices, since a driver's error loses its message between threads.

async function open({ db = "", retentionDays, run, token }: Settings) {
  const database = await openDatabase(db);
  const journal = new Journal(database, run);
  const inspector = proxyInspector(database, token);
  return {
    file: (ticket: Ticket, ending: Ending) =>
      journal.file(ticket, ending).catch((error) => [failed(error, "and could not record a request")]),
    expire: () =>
      purge(database, Math.floor(Date.now() - retentionDays * DAY_MS)).then(
        () => [],
        (error) => [failed(error, "and could not erase what has expired")],
      ),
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
