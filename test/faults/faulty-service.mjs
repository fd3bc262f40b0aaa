import { setTimeout } from "node:timers/promises";
import { openQueue } from "../../dist/queue/open-queue.js";
import { createService } from "../../dist/service/index.js";
import { nextLedger } from "./ledger.mjs";

export const SETTINGS = { minTurns: 3, leaseMs: 1000, retryMs: 50 };

/** The real service, with a queue that loses and repeats messages and a compactor that sometimes fails. */
export async function faultyService({ db, random, count, onEvent }) {
  let real;
  const queue = {
    async send(body) {
      const draw = random();
      if (draw < 0.03) return count("messages lost");
      await real.send(body);
      if (draw < 0.9) return;
      count("messages repeated");
      await real.send(body);
    },
    consume: (handle, options) => real.consume(handle, options),
    close: () => real.close(),
  };

  // It ignores its signal, so that a worker which has lost its lease still comes back with a fold to write.
  async function* compactor(input) {
    await setTimeout(random() * 80);
    if (random() < 0.02) {
      count("compactor failures");
      throw new Error("injected failure");
    }
    yield { type: "memory.folded", fold_text: nextLedger(input), fold_token_count: null };
  }

  const service = await createService({ ...SETTINGS, db, queue, compactors: { default: compactor }, onEvent });
  real = await openQueue(service.database, undefined, () => count("errors during queue"));
  return service;
}
