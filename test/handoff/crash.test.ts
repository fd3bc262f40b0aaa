import { fork } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { expect, it, onTestFinished } from "vitest";
import { createService } from "../../src/service/index.js";
import { onEachDatabase } from "../support/databases.js";
import { APPROVAL, enrol, moveTo, REF, settled } from "./support.js";

/** A process that is ready to approve. Calling the result sets it off, and gives how that ended. */
async function approver(db: string, attemptKey: string, dieAfter?: number) {
  const job = JSON.stringify({ db, ref: REF, attemptKey, approval: APPROVAL, dieAfter });
  const child = fork(new URL("approver.mjs", import.meta.url), [job], {
    execArgv: [],
    stdio: ["ignore", "pipe", "inherit", "ipc"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  await once(child, "message");
  return async () => {
    child.send("go");
    const [said] = await Promise.all([text(child.stdout), once(child, "exit")]);
    return child.signalCode ?? said.trim();
  };
}

onEachDatabase((fresh) => {
  async function start(carriers: string[]) {
    const db = await fresh();
    const service = await createService({ db });
    onTestFinished(() => service.close());
    const owner = service.tenant();
    await enrol(owner);
    for (const carrier of carriers) await owner.requestTransfer(REF, carrier, moveTo(carrier));
    const state = async () => ({ ...(await owner.getWorker(REF)), ...(await owner.listTransfers(REF)) });
    return { db, owner, state };
  }

  it("leaves a transfer undone or whole, after whichever statement its process is killed", async () => {
    const { db, owner, state } = await start(["new", "rival"]);
    const before = await state();
    let deaths = 0;
    while ((await state()).epoch === 1) {
      expect(await state()).toEqual(before);
      expect(await (await approver(db, "new", ++deaths))()).toBe("SIGKILL");
    }
    // Two reads, three writes, and the commit.
    expect(deaths).toBe(6);
    const after = await state();
    expect(after).toMatchObject({
      epoch: 2,
      carrier: "new",
      transfers: [{ status: "approved" }, { status: "superseded" }],
    });
    expect(await owner.approveTransfer(REF, "new", APPROVAL)).toEqual(after.transfers[0].receipt);
    expect(await state()).toEqual(after);
  }, 180_000);

  it("has exactly one winner among processes that race and die", async () => {
    const deaths = { a: 3, b: 5, c: 6, d: undefined, e: undefined };
    const carriers = Object.keys(deaths);
    const { db, owner, state } = await start(carriers);
    const racers = await Promise.all(Object.entries(deaths).map(([key, after]) => approver(db, key, after)));
    const told = await Promise.all(racers.map((go) => go()));

    const { carrier: winner, epoch, transfers } = await state();
    expect([epoch, winner]).toEqual([2, expect.stringMatching(/^[cde]$/)]);
    for (const [at, carrier] of carriers.entries()) {
      const hasWon = carrier === winner;
      const outcome = hasWon ? "accepted" : "STALE_EPOCH";
      expect(deaths[carrier] ? [outcome, "SIGKILL"] : [outcome]).toContain(told[at]);
      expect(transfers[at].status).toBe(hasWon ? "approved" : "superseded");
      expect(await settled(owner.approveTransfer(REF, carrier, APPROVAL))).toBe(outcome);
    }
  }, 180_000);
});
