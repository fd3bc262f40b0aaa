// Approves a transfer when told to, and is killed after the given number of the transaction's statements.
import { once } from "node:events";
import { swarmApi } from "../../dist/handoff/swarm/swarm-api.js";
import { openDatabase } from "../../dist/store/database.js";

const { db, ref, attemptKey, approval, dieAfter } = JSON.parse(process.argv[2]);
const database = await openDatabase(db);

let steps = 0;
const step = () => ++steps === dieAfter && process.kill(process.pid, "SIGKILL");
const counting = {
  transformQuery: ({ node }) => node,
  async transformResult({ result }) {
    step();
    return result;
  },
};
const write = database.write.bind(database);
database.write = (lock, work) => write(lock, (inside) => work(inside.withPlugin(counting)));

process.send("ready");
await once(process, "message");
try {
  await swarmApi(database, { tenant: "default" }).approveTransfer(ref, attemptKey, approval);
  // Committed, and nobody has been told.
  step();
  console.log("accepted");
} catch (error) {
  console.log(error.code ?? error.message);
}
await database.close();
process.disconnect();
