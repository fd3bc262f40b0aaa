// One worker process. It tells its parent what happens, and does not outlive it.
import { faultyService } from "./faulty-service.mjs";
import { seeded } from "./random.mjs";

process.on("disconnect", () => process.exit());
const service = await faultyService({
  db: process.env.FAULTS_DB,
  random: seeded(process.env.FAULTS_SEED),
  count: (name) => void process.send({ name: "count", of: name }),
  onEvent: (event) => process.send(event),
});
await service.startWorker({ concurrency: 4 });
process.send({ name: "ready" });
