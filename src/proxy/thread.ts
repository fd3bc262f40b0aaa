import { type MessagePort, parentPort, Worker } from "node:worker_threads";
import { type BirpcReturn, createBirpc } from "birpc";
import { KeepfoldError, type KeepfoldErrorCode, messageOf } from "../error.js";
import type { Settings } from "./settings.js";

interface Service {
  /** An error's class does not cross threads, so a failed start is told as data. */
  start(): Promise<{ code: KeepfoldErrorCode; message: string } | undefined>;
}

interface Closable {
  close(): Promise<void>;
}

/** Under 2 GB, V8 lets less garbage pile up. */
const HEAP = { maxYoungGenerationSizeMb: 24, maxOldGenerationSizeMb: 2000 };

/** Called in a thread's own module: offers what `open` makes. */
export function serveThread(open: () => Promise<Closable>): void {
  const port = parentPort as MessagePort;
  const offered = {};
  const started = open().then(
    (made) => void Object.assign(offered, made),
    (error) => ({ code: error instanceof KeepfoldError ? error.code : "UNAVAILABLE", message: messageOf(error) }),
  );
  createBirpc(Object.assign(offered, { start: () => started }), {
    post: (data) => port.postMessage(data),
    on: (listener) => void port.on("message", listener),
  });
}

/** A worker thread that is started afresh when it is next needed, should it end. */
export class Thread<Api extends Closable> {
  #running: Promise<{ worker: Worker; api: BirpcReturn<Api & Service> }> | undefined;

  constructor(
    private readonly module: URL,
    private readonly settings: Settings,
  ) {}

  async api(): Promise<Api> {
    this.#running ??= this.#start();
    return (await this.#running).api as unknown as Api;
  }

  async #start() {
    // The parent's flags may be ones that a thread refuses, such as `--input-type`.
    const worker = new Worker(this.module, { workerData: this.settings, execArgv: [], resourceLimits: HEAP });
    const api = createBirpc<Api & Service>(
      {},
      { post: (data) => worker.postMessage(data), on: (listener) => void worker.on("message", listener), timeout: -1 },
    );
    let cause = new Error("the thread has ended");
    worker.on("error", (error) => (cause = error));
    worker.on("exit", () => {
      this.#running = undefined;
      api.$close(cause);
    });
    const failure = await (api as unknown as Service).start();
    if (!failure) return { worker, api };
    await worker.terminate();
    throw new KeepfoldError(failure.code, failure.message);
  }

  async close(): Promise<void> {
    const running = await this.#running?.catch(() => undefined);
    await (running?.api as Closable | undefined)?.close().finally(() => running?.worker.terminate());
  }
}
