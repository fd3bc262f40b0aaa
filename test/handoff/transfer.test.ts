import { expect, it, onTestFinished, vi } from "vitest";
import { planHandoff } from "../../src/handoff/index.js";
import * as schemas from "../../src/handoff/swarm/api.js";
import { createService } from "../../src/service/index.js";
import { onEachDatabase } from "../support/databases.js";
import { APPROVAL, CAPSULE, CHECKPOINT, capsuleOf, enrol, GATE, moveTo, REF, rehashed, settled } from "./support.js";

onEachDatabase((fresh) => {
  async function start() {
    const service = await createService({ db: await fresh() });
    onTestFinished(() => service.close());
    const owner = service.tenant();
    await enrol(owner);
    const on = (carrier: string) => service.carrier({ ...REF, carrier });
    const ask = (carrier: string, key = carrier) => on(carrier).requestTransfer(REF, key, moveTo(carrier));
    const statuses = async () => (await owner.listTransfers(REF)).transfers.map(({ status }) => status);
    return { service, owner, on, ask, statuses };
  }

  it("moves authority on approval, and not before", async () => {
    const { owner, on, ask, statuses } = await start();
    const record = schemas.workerRecord.parse(await on("old").getWorker(REF));
    expect(record).toMatchObject({ carrier: "old", epoch: 1, checkpointHash: CAPSULE.checkpointHash });
    expect(planHandoff({ ...GATE, worker: record.worker }).safeToPrepare).toBe(true);

    expect(schemas.transfer.parse(await ask("new"))).toMatchObject({ status: "pending", capsule: CAPSULE });
    await ask("rival");
    expect(await owner.getWorker(REF)).toEqual(record);
    expect(await settled(on("new").updateWorker(REF, { epoch: 1, state: "BUSY" }))).toBe("FORBIDDEN");

    const receipt = schemas.transferReceipt.parse(await owner.approveTransfer(REF, "new", APPROVAL));
    expect(receipt).toMatchObject({ sourceCarrier: "old", targetCarrier: "new", sourceEpoch: 1, epoch: 2 });
    expect(await on("new").getWorker(REF)).toEqual({ ...record, carrier: "new", epoch: 2 });
    expect(await statuses()).toEqual(["approved", "superseded"]);
    expect(await settled(owner.approveTransfer(REF, "rival", APPROVAL))).toBe("STALE_EPOCH");

    await on("new").updateWorker(REF, { epoch: 2, state: "BUSY" });
    expect(await owner.approveTransfer(REF, "new", APPROVAL)).toEqual(receipt);
    expect(await ask("new")).toMatchObject({ status: "approved", receipt });
  });

  it("refuses the old carrier whichever epoch it sends, and never takes it back", async () => {
    const { owner, on, ask } = await start();
    await ask("new");
    await owner.approveTransfer(REF, "new", APPROVAL);
    for (const [api, epoch] of [
      [on("old"), 1],
      [on("old"), 2],
      [on("new"), 1],
      [owner, 1],
    ] as const) {
      expect(await settled(api.updateWorker(REF, { epoch, state: "BUSY" }))).toBe("STALE_EPOCH");
      expect(await settled(api.saveCheckpoint(REF, { epoch, checkpoint: {} }))).toBe("STALE_EPOCH");
    }
    expect(await settled(on("old").getWorker(REF))).toBe("STALE_EPOCH");
    const back = moveTo("old", capsuleOf({ sourceEpoch: 2 }), "new");
    expect(await settled(on("old").requestTransfer(REF, "back", back))).toBe("STALE_EPOCH");
    expect(await settled(owner.registerWorker(REF, { carrier: "old" }))).toBe("CONFLICT");
    expect(await owner.getWorker(REF)).toMatchObject({ worker: { state: "AVAILABLE", checkpoint: CHECKPOINT } });
  });

  it("takes an attempt key for one request alone", async () => {
    const { owner, ask, statuses } = await start();
    const [first, ...repeats] = await Promise.all([ask("new"), ask("new"), ask("new")]);
    expect(repeats).toEqual([first, first]);
    for (const other of [moveTo("x"), moveTo("new", CAPSULE, "x"), moveTo("new", capsuleOf({ summary: "Other." }))]) {
      expect(await settled(owner.requestTransfer(REF, "new", other))).toBe("CONFLICT");
    }
    expect(await statuses()).toEqual(["pending"]);
  });

  it("refuses a request that does not fit the worker, and stores nothing of it", async () => {
    const { owner, statuses } = await start();
    const secret = rehashed({ ...CAPSULE, roleInstructions: "API_KEY=hunter2hunter2" });
    for (const [request, code] of [
      [moveTo("old"), "CONFLICT"],
      [moveTo("new", CAPSULE, "elsewhere"), "CONFLICT"],
      [moveTo("new", capsuleOf({ workerId: "frontend" })), "CONFLICT"],
      [moveTo("new", capsuleOf({ swarmId: "other" })), "CONFLICT"],
      [moveTo("new", capsuleOf({ worker: { state: "AVAILABLE", checkpoint: {} } })), "CONFLICT"],
      [moveTo("new", capsuleOf({ sourceEpoch: 2 })), "STALE_EPOCH"],
      [moveTo("new", { ...CAPSULE, claimCeiling: "" }), "CAPSULE_ALTERED"],
      [moveTo("new", secret), "CAPSULE_SECRET"],
    ]) {
      expect(await settled(owner.requestTransfer(REF, "a", request))).toBe(code);
    }
    expect(await statuses()).toEqual([]);
  });

  it("checks everything again on approval", async () => {
    const { service, owner, ask } = await start();
    await ask("new");
    const approve = (approval = APPROVAL) => settled(owner.approveTransfer(REF, "new", approval));
    const idle = { state: "AVAILABLE", currentTaskId: null, unknownEffect: false, pendingContinuation: false };
    const states = ["BUSY", "DISABLED", "RECONCILE_REQUIRED"].map((state) => ({ state }));
    for (const busy of [...states, { currentTaskId: "t" }, { unknownEffect: true }, { pendingContinuation: true }]) {
      await owner.updateWorker(REF, { epoch: 1, ...busy });
      expect([await approve(), await settled(ask("late"))]).toEqual(["HANDOFF_BLOCKED", "HANDOFF_BLOCKED"]);
      await owner.updateWorker(REF, { epoch: 1, ...idle });
    }
    await owner.saveCheckpoint(REF, { epoch: 1, checkpoint: { moved: "on\0" } });
    expect(await approve()).toBe("CONFLICT");
    await owner.saveCheckpoint(REF, { epoch: 1, checkpoint: CHECKPOINT });
    expect(await approve({ capsuleHash: "0".repeat(64) })).toBe("CAPSULE_WRONG_HASH");

    const store = (capsule: object) =>
      service.database.db
        .updateTable("transfers")
        .set({ capsule: JSON.stringify(capsule) })
        .execute();
    await store({ ...CAPSULE, claimCeiling: "" });
    expect(await approve()).toBe("CAPSULE_ALTERED");
    await store(CAPSULE);
    expect(await approve()).toBe("accepted");
  });

  it("lets a request expire after 15 minutes, and limits how many wait", async () => {
    const { owner, ask, statuses } = await start();
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => void vi.useRealTimers());
    for (let n = 0; n < 8; n++) await ask("new", `try-${n}`);
    vi.advanceTimersByTime(15 * 60_000 - 1);
    expect(await settled(ask("new"))).toBe("CONFLICT");
    await ask("rival");
    vi.advanceTimersByTime(1);
    expect(await settled(owner.approveTransfer(REF, "try-0", APPROVAL))).toBe("TRANSFER_EXPIRED");
    expect((await ask("new", "try-0")).status).toBe("expired");
    await ask("new");
    const receipt = await owner.approveTransfer(REF, "new", APPROVAL);
    expect((await statuses()).slice(-3)).toEqual(["expired", "superseded", "approved"]);
    vi.advanceTimersByTime(86_400_000);
    expect(await owner.approveTransfer(REF, "new", APPROVAL)).toEqual(receipt);
  });

  it("lets one of many racing approvals win", async () => {
    const { owner, ask, statuses } = await start();
    const carriers = [..."abcdefgh"];
    await Promise.all(carriers.map((carrier) => ask(carrier)));
    const outcomes = await Promise.all(carriers.map((key) => settled(owner.approveTransfer(REF, key, APPROVAL))));
    expect(outcomes.toSorted()).toEqual([...Array(7).fill("STALE_EPOCH"), "accepted"]);
    expect(await owner.getWorker(REF)).toMatchObject({ epoch: 2, carrier: carriers[outcomes.indexOf("accepted")] });
    expect((await statuses()).toSorted()).toEqual(["approved", ...Array(7).fill("superseded")]);
  });

  it("admits an approval or the old carrier's racing write, never both", async () => {
    const { service, owner } = await start();
    for (let round = 0; round < 10; round++) {
      const ref = { ...REF, workerId: `w${round}` };
      const capsule = capsuleOf(ref);
      await enrol(owner, ref);
      await owner.requestTransfer(ref, "a", moveTo("new", capsule));
      const racers = [
        () => owner.approveTransfer(ref, "a", { capsuleHash: capsule.hash }),
        () => service.carrier({ ...ref, carrier: "old" }).updateWorker(ref, { epoch: 1, state: "BUSY" }),
      ];
      const outcomes = await Promise.all((round % 2 ? racers : racers.reverse()).map((run) => settled(run())));
      expect(outcomes.toSorted().join()).toMatch(/^(?:HANDOFF_BLOCKED|STALE_EPOCH),accepted$/);
    }
  });

  it("keeps the fields that an update leaves out, and the owner's states from a worker", async () => {
    const { owner, on } = await start();
    const set = (state: string, api = on("old")) => settled(api.updateWorker(REF, { epoch: 1, state }));
    await on("old").updateWorker(REF, { epoch: 1, unknownEffect: true });
    expect([await set("BUSY"), await set("DISABLED")]).toEqual(["accepted", "FORBIDDEN"]);
    expect((await owner.getWorker(REF)).worker).toMatchObject({ state: "BUSY", unknownEffect: true });
    expect([await set("RECONCILE_REQUIRED"), await set("AVAILABLE")]).toEqual(["accepted", "FORBIDDEN"]);
    expect([await set("DISABLED", owner), await set("AVAILABLE")]).toEqual(["accepted", "FORBIDDEN"]);
    expect(await set("AVAILABLE", owner)).toBe("accepted");
  });
});
