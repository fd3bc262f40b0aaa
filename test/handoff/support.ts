import { hash } from "node:crypto";
import { type Capsule, type CapsuleInput, createCapsule, KeepfoldError } from "../../src/handoff/index.js";
import type { SwarmApi } from "../../src/service/index.js";

export const REF = { swarmId: "lockers", workerId: "backend" };
export const CHECKPOINT = { commit: "4be1f0a", cursor: "state-that-stays-behind" };
export const PRESSURE = {
  precision: "ESTIMATED",
  source: "CARRIER_ESTIMATE",
  utilizationRatio: 0.9,
  provenance: "the carrier's status line",
  observedAt: "2026-03-01T12:00:00Z",
} as const;
export const GATE = { worker: { state: "AVAILABLE", checkpoint: CHECKPOINT }, pressure: PRESSURE, prepareAtRatio: 0.8 };

export const capsuleOf = (fields: object = {}): Capsule =>
  createCapsule({
    ...{ ...REF, ...GATE, sourceEpoch: 1, createdAt: "2026-03-01T12:00:05Z" },
    ...("transcript" in fields ? {} : { summary: "Holds now end at closing time." }),
    ...fields,
  } as CapsuleInput);

/** The code of the refusal, or "accepted". Any other error fails the test. */
export function outcomeOf(run: () => unknown): string {
  try {
    run();
    return "accepted";
  } catch (error) {
    if (error instanceof KeepfoldError) return error.code;
    throw error;
  }
}

export const settled = (call: Promise<unknown>): Promise<string> =>
  call.then(
    () => "accepted",
    (error) => error.code ?? error.message,
  );

/** RFC 8785, apart from the product's library. */
export function canonical(value: unknown): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return `{${entries.map(([key, item]) => `${JSON.stringify(key)}:${canonical(item)}`)}}`;
}

/** What anyone can do without a key. */
export const rehashed = ({ hash: _, ...body }: Record<string, unknown>) => ({
  ...body,
  hash: hash("sha256", canonical(body)),
});

/** Registers the worker on the carrier `old`, idle and with a checkpoint. */
export async function enrol(owner: SwarmApi, ref = REF): Promise<void> {
  await owner.registerWorker(ref, { carrier: "old" });
  await owner.saveCheckpoint(ref, { epoch: 1, checkpoint: CHECKPOINT });
}

export const CAPSULE = capsuleOf();
export const APPROVAL = { capsuleHash: CAPSULE.hash };
export const moveTo = (targetCarrier: string, capsule = CAPSULE, sourceCarrier = "old") => ({
  sourceCarrier,
  targetCarrier,
  capsule,
});
