import { z } from "zod";
import { name, parse } from "../validate.js";

export const time = z.iso.datetime({ offset: true, error: "must be an ISO 8601 time, such as 2026-03-01T12:00:00Z" });

export const pressure = z
  .strictObject({
    precision: z.enum(["ESTIMATED", "EXACT"]),
    source: z.enum(["ENGINE_ESTIMATE", "CARRIER_ESTIMATE", "HOST_NATIVE"]),
    /** Above 1 where the carrier is past its limit. */
    utilizationRatio: z.number().nonnegative(),
    /** How it was measured. */
    provenance: name,
    observedAt: time,
  })
  .refine(({ precision, source }) => precision !== "EXACT" || source === "HOST_NATIVE", {
    path: ["precision"],
    error: "EXACT is accepted from HOST_NATIVE alone",
  });

export const prepareAtRatio = z.number().gt(0).max(1);

/** How full a carrier is. */
export type Pressure = z.infer<typeof pressure>;

const measured = z.object({ before: z.object({ tokens: z.number().nonnegative() }), budget: z.number().positive() });

/**
 * The pressure that a report of `compact` or `prepare` shows: the whole history, since a carrier cannot be folded,
 * against the budget. It is an estimate even where the count is exact, since only the host knows what else it sends.
 */
export function pressureOf(report: z.infer<typeof measured>, observedAt = new Date().toISOString()): Pressure {
  const { before, budget } = parse("report", measured, report);
  return parse("pressure", pressure, {
    precision: "ESTIMATED",
    source: "ENGINE_ESTIMATE",
    utilizationRatio: before.tokens / budget,
    provenance: `keepfold counted ${before.tokens} tokens against a budget of ${budget}`,
    observedAt,
  });
}
