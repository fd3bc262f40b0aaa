import { z } from "zod";
import { KeepfoldError } from "../error.js";
import { name, parse } from "../validate.js";
import { checkpoint } from "./checkpoint.js";
import { prepareAtRatio, pressure } from "./pressure.js";

/** Strict, since a misspelt flag would open the gate. */
export const worker = z.strictObject({
  state: z.enum(["AVAILABLE", "BUSY", "DISABLED", "RECONCILE_REQUIRED"]),
  currentTaskId: name.nullish(),
  checkpoint: checkpoint.nullish(),
  /** The worker started something in the world, and does not know how it ended. */
  unknownEffect: z.boolean().optional(),
  /** An answer is still due to the present carrier. */
  pendingContinuation: z.boolean().optional(),
});

const misplaced = z.never("belongs inside `worker`").optional();

/** Takes other fields, so that a capsule's input can be planned, but none that was meant to close the gate. */
export const gateInput = z.object({
  worker,
  pressure,
  prepareAtRatio,
  currentTaskId: misplaced,
  unknownEffect: misplaced,
  pendingContinuation: misplaced,
});

export type Worker = z.infer<typeof worker>;
export type GateInput = z.infer<typeof gateInput>;

const MEANINGS = {
  NOT_REQUIRED: "the pressure is below prepareAtRatio",
  BLOCKED_RECONCILIATION: "the worker has an effect of unknown outcome or a pending continuation, or needs reconciling",
  BLOCKED_DISABLED: "the worker is disabled",
  WAIT_SAFE_BOUNDARY: "the worker is busy or has a current task",
  BLOCKED_CHECKPOINT: "the worker has no checkpoint",
  PREPARE_REQUIRED: "a capsule can be made",
};

export type HandoffStatus = keyof typeof MEANINGS;

export interface HandoffPlan {
  readonly status: HandoffStatus;
  /** The pressure has reached the threshold. */
  readonly compactRequired: boolean;
  /** And nothing stands in the way of a capsule. */
  readonly safeToPrepare: boolean;
}

/** Whether a worker should move to a new carrier, and whether it can now. It reads no clock and stores nothing. */
export function planHandoff(input: GateInput): HandoffPlan {
  const status = statusOf(parse("handoff", gateInput, input));
  return { status, compactRequired: status !== "NOT_REQUIRED", safeToPrepare: status === "PREPARE_REQUIRED" };
}

function statusOf({ worker, pressure, prepareAtRatio }: GateInput): HandoffStatus {
  const { state, currentTaskId, checkpoint, unknownEffect, pendingContinuation } = worker;
  if (pressure.utilizationRatio < prepareAtRatio) return "NOT_REQUIRED";
  if (unknownEffect || pendingContinuation || state === "RECONCILE_REQUIRED") return "BLOCKED_RECONCILIATION";
  if (state === "DISABLED") return "BLOCKED_DISABLED";
  if (state === "BUSY" || currentTaskId) return "WAIT_SAFE_BOUNDARY";
  return checkpoint ? "PREPARE_REQUIRED" : "BLOCKED_CHECKPOINT";
}

export function passGate(input: GateInput): void {
  const { status, safeToPrepare } = planHandoff(input);
  if (!safeToPrepare) throw new KeepfoldError("HANDOFF_BLOCKED", `the gate says ${status}: ${MEANINGS[status]}`);
}
