import { KeepfoldError } from "../../error.js";
import type { CarrierRef, WorkerRef } from "./api.js";

/**
 * Who is calling. An epoch is no secret, so a worker's key is bound to one carrier of one worker:
 * the old carrier gains nothing by sending the new epoch.
 */
export interface Actor {
  readonly tenant: string;
  readonly keyId?: string | undefined;
  /** Absent for the tenant's owner. */
  readonly as?: CarrierRef | undefined;
}

export const forbidden = (what: string) => new KeepfoldError("FORBIDDEN", `a worker's key may not ${what}`);

export function requireOwner({ as }: Actor, what: string): void {
  if (as) throw forbidden(what);
}

/** Decided before any lookup, so that it tells nothing of which workers exist. */
export function requireOwn({ as }: Actor, { swarmId, workerId }: WorkerRef): void {
  if (as && (as.swarmId !== swarmId || as.workerId !== workerId)) throw forbidden("reach another worker");
}
