// A worker process that folds one run at a time with a slow compactor. It starts when told to, and reports each run's end.
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { createService } from "../../dist/service/index.js";

const [db, delayMs] = process.argv.slice(2);

async function* slow() {
  await setTimeout(Number(delayMs));
  yield { type: "memory.folded", fold_text: "The user asked about a ticket.", fold_token_count: null };
}

const onEvent = ({ name, status }) => name === "run.ended" && process.send(status);
const service = await createService({ db, compactors: { default: slow }, onEvent });
process.send("ready");
await once(process, "message");
await service.startWorker({ concurrency: 1 });
await once(process, "disconnect");
await service.close();
