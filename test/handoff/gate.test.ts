import { expect, it } from "vitest";
import { hashCheckpoint, planHandoff, pressureOf } from "../../src/handoff/index.js";
import { compact } from "../../src/index.js";
import { deepFreeze } from "../support/checks.js";
import { codingSession, toRequest } from "../support/conversation.js";
import { CHECKPOINT, capsuleOf, GATE, outcomeOf, PRESSURE } from "./support.js";

const [R, D, W, C, P] = [
  "BLOCKED_RECONCILIATION",
  "BLOCKED_DISABLED",
  "WAIT_SAFE_BOUNDARY",
  "BLOCKED_CHECKPOINT",
  "PREPARE_REQUIRED",
];
const WORK = [
  {},
  { checkpoint: CHECKPOINT },
  { currentTaskId: "t1" },
  { currentTaskId: "t1", checkpoint: CHECKPOINT },
] as const;
const DOUBTS = [
  { unknownEffect: true },
  { pendingContinuation: true },
  { unknownEffect: true, pendingContinuation: true },
];
/** Under pressure and with nothing in doubt, for each of WORK. */
const TABLE = {
  AVAILABLE: [C, P, W, W],
  BUSY: [W, W, W, W],
  DISABLED: [D, D, D, D],
  RECONCILE_REQUIRED: [R, R, R, R],
};

const CASES = Object.entries(TABLE)
  .flatMap(([state, row]) => WORK.map((work, at) => ({ worker: { state, ...work }, status: row[at] })))
  .flatMap((each) => [each, ...DOUBTS.map((doubt) => ({ worker: { ...each.worker, ...doubt }, status: R }))])
  .flatMap((each) => [
    { ...each, ratio: 0.799, status: "NOT_REQUIRED" },
    ...[0.8, 1.3].map((ratio) => ({ ...each, ratio })),
  ]);

it("decides every combination, and makes a capsule from PREPARE_REQUIRED alone", () => {
  expect(CASES).toHaveLength(4 * 2 ** 4 * 3);
  for (const { worker, ratio, status } of CASES) {
    const input = deepFreeze({ ...GATE, worker, pressure: { ...PRESSURE, utilizationRatio: ratio } });
    const label = JSON.stringify([worker, ratio]);
    expect(planHandoff(input), label).toEqual({ status, compactRequired: ratio >= 0.8, safeToPrepare: status === P });
    expect(
      outcomeOf(() => capsuleOf(input)),
      label,
    ).toBe(status === P ? "accepted" : "HANDOFF_BLOCKED");
  }
});

it("reads null and false as absent", () => {
  const worker = { state: "AVAILABLE", currentTaskId: null, unknownEffect: false, pendingContinuation: false };
  expect(planHandoff({ ...GATE, worker: { ...worker, checkpoint: null } }).status).toBe(C);
  expect(planHandoff({ ...GATE, worker: { ...worker, checkpoint: "snapshot-7" } }).status).toBe(P);
});

it.each([
  ["ENGINE_ESTIMATE", "INVALID_INPUT"],
  ["CARRIER_ESTIMATE", "INVALID_INPUT"],
  ["HOST_NATIVE", "accepted"],
])("takes EXACT from %s: %s", (source, outcome) => {
  expect(outcomeOf(() => planHandoff({ ...GATE, pressure: { ...PRESSURE, precision: "EXACT", source } }))).toBe(
    outcome,
  );
});

it.each([
  ...[Number.NaN, Number.POSITIVE_INFINITY, -0.1, "0.9", null].map((value) => ["pressure", "utilizationRatio", value]),
  ["pressure", "precision", "exact"],
  ["pressure", "source", "GUESS"],
  ["pressure", "provenance", ""],
  ["pressure", "observedAt", "2026-02-30T00:00:00Z"],
  ["pressure", "observedAt", "2026-03-01T12:00:00"],
  ["worker", "state", "IDLE"],
  ["worker", "unknownEffect", "false"],
  ["worker", "unknownEffects", true],
  ["worker", "checkpoint", false],
])("refuses %s.%s = %o by name", (part, field, value) => {
  expect(() => planHandoff({ ...GATE, [part]: { ...GATE[part], [field]: value } })).toThrow(String(field));
});

it.each([undefined, 0, 1.01, Number.NaN, "0.8"])("refuses prepareAtRatio = %o", (prepareAtRatio) => {
  expect(() => planHandoff({ ...GATE, prepareAtRatio })).toThrow("prepareAtRatio");
});

it.each(["currentTaskId", "unknownEffect", "pendingContinuation"])("refuses %s beside the worker", (field) => {
  expect(() => planHandoff({ ...GATE, [field]: true })).toThrow(`${field}: belongs inside`);
});

it("turns a report into an estimate, even where its count is exact", async () => {
  const request = toRequest("openai-chat", codingSession(1, 10));
  const { report } = await compact(request, { budget: 2000, countTokens: (text) => text.length / 4 });
  const pressure = pressureOf(report);
  expect(pressure).toMatchObject({ precision: "ESTIMATED", source: "ENGINE_ESTIMATE" });
  expect(pressure.utilizationRatio).toBe(report.before.tokens / 2000);
  expect(planHandoff({ ...GATE, pressure, prepareAtRatio: 1 }).status).toBe(P);
});

it("hashes a checkpoint by its content, and refuses what JSON would lose", () => {
  const shared = { n: 1 };
  expect(hashCheckpoint({ a: shared, ab: shared })).toBe(hashCheckpoint({ ab: { n: 1 }, a: { n: 1 } }));
  expect(hashCheckpoint({ n: 1 })).not.toBe(hashCheckpoint({ n: "1" }));
  const circular: Record<string, unknown> = {};
  circular.self = circular;
  const deep = JSON.parse(`${'{"a":'.repeat(50_000)}1${"}".repeat(50_000)}`);
  for (const state of [{ n: Number.NaN }, { seen: new Set([1]) }, { n: 1n }, circular, deep]) {
    expect(outcomeOf(() => hashCheckpoint(state))).toBe("INVALID_INPUT");
  }
  expect(outcomeOf(() => hashCheckpoint({ blob: "x".repeat(2 ** 20) }))).toBe("INPUT_TOO_LARGE");
});
