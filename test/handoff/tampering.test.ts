import { generateKeyPairSync } from "node:crypto";
import fc from "fast-check";
import { expect, it } from "vitest";
import { verifyCapsule } from "../../src/handoff/index.js";
import { tryParse } from "../../src/transcript/json.js";
import { canonical, capsuleOf, outcomeOf, PRESSURE, rehashed } from "./support.js";

const { privateKey, publicKey: key } = generateKeyPairSync("ed25519");
const RUNS = { seed: 8785, numRuns: Number(process.env.KEEPFOLD_TEST_RUNS ?? 1000) };

const text = fc.string({ unit: "grapheme", minLength: 1, maxLength: 3 });
const texts = fc.array(text, { maxLength: 3 });
const capsules = (signer: fc.Arbitrary<unknown>) =>
  fc
    .record({
      ...{ key: signer, summary: text, roleInstructions: text, claimCeiling: text, sourceEpoch: fc.nat() },
      ...{ blockers: texts, taskRefs: texts, resultRefs: texts, evidenceRefs: texts },
      pressure: fc.double({ min: 0.8, max: 3, noNaN: true }).map((ratio) => ({ ...PRESSURE, utilizationRatio: ratio })),
    })
    .map(capsuleOf);
const anyCapsule = capsules(fc.constantFrom(undefined, privateKey));

type Node = Record<string, unknown>;
const placesIn = (node: Node): [Node, string][] =>
  Object.entries(node).flatMap(([field, item]) => [
    [node, field],
    ...(typeof item === "object" ? placesIn(item as Node) : []),
  ]);

const change = fc.record({
  place: fc.nat(),
  kind: fc.constantFrom("nudge", "nudge", "replace", "remove", "add"),
  value: fc.jsonValue({ maxDepth: 1 }),
  field: fc.oneof(fc.string(), fc.constantFrom("__proto__", "constructor", "toJSON", "length")),
});

/** The smallest change of its type, which mostly leaves a value well formed. */
function nudge(old: unknown): unknown {
  if (typeof old === "number") return Number.isInteger(old) ? old + 1 : old * (1 + Number.EPSILON);
  if (typeof old === "string") return old.replace(/.(?=Z?$)/su, (last) => (last === "1" ? "2" : "1"));
  return Array.isArray(old) ? old.toReversed() : old;
}

function apply(capsule: object, { place, kind, value, field }): Node {
  const copy = structuredClone(capsule) as Node;
  const places = placesIn(copy);
  const [node, at] = places[place % places.length];
  if (kind === "nudge") node[at] = nudge(node[at]);
  else if (kind === "replace") node[at] = value;
  else if (Array.isArray(node)) node.splice(Number(at), ...(kind === "add" ? [0, value] : [1]));
  else if (kind === "remove") delete node[at];
  else Object.defineProperty(node, field, { value, enumerable: true });
  return copy;
}

it("refuses any change to a capsule, even without a key", () => {
  const seen = new Set<string>();
  const property = fc.property(anyCapsule, change, (capsule, edit) => {
    const changed = apply(capsule, edit);
    const outcome = outcomeOf(() => verifyCapsule(changed));
    expect(outcome).toMatch(canonical(changed) === canonical(capsule) ? /^accepted$/ : /^CAPSULE_/);
    seen.add(outcome);
  });
  fc.assert(property, RUNS);
  expect([...seen]).toEqual(expect.arrayContaining(["accepted", "CAPSULE_ALTERED", "CAPSULE_EXTRA_FIELD"]));
});

it("refuses any change to a signed capsule, even with its hash made anew", () => {
  const property = fc.property(capsules(fc.constant(privateKey)), change, (capsule, edit) => {
    const forged = rehashed(apply(capsule, edit));
    const outcome = outcomeOf(() => verifyCapsule(forged, { key }));
    expect(outcome).toMatch(canonical(forged) === canonical(capsule) ? /^accepted$/ : /^CAPSULE_/);
  });
  fc.assert(property, RUNS);
});

it("accepts damaged text only where it still spells the same capsule", () => {
  const noise = fc.oneof(fc.string({ unit: "binary", maxLength: 3 }), fc.constantFrom(...'{}[]",:\\ 0e-'));
  const splice = fc.tuple(fc.nat(), fc.nat(2), noise);
  const property = fc.property(anyCapsule, fc.array(splice, { minLength: 1, maxLength: 2 }), (capsule, splices) => {
    let text = JSON.stringify(capsule, null, 1);
    for (const [place, cut, added] of splices) {
      const at = place % text.length;
      text = text.slice(0, at) + added + text.slice(at + cut);
    }
    const isSame = canonical(tryParse(text.trim())) === canonical(capsule);
    expect(outcomeOf(() => verifyCapsule(text))).toMatch(isSame ? /^accepted$/ : /^CAPSULE_/);
  });
  fc.assert(property, RUNS);
});

it("meets any value in any field with a code of its own", () => {
  const capsule = capsuleOf();
  const anything = fc.anything({
    ...{ withBigInt: true, withDate: true, withMap: true, withSet: true, withTypedArray: true },
    ...{ withNullPrototype: true, withSparseArray: true, maxDepth: 2 },
  });
  const property = fc.property(anything, fc.constantFrom("schema", "hash", "pressure", "summary"), (value, field) => {
    expect(outcomeOf(() => verifyCapsule(value))).toMatch(/^CAPSULE_/);
    expect(outcomeOf(() => verifyCapsule({ ...capsule, [field]: value }))).toMatch(/^CAPSULE_/);
  });
  fc.assert(property, RUNS);

  const deep = JSON.stringify(capsule).replace("[]", `${"[".repeat(20_000)}${"]".repeat(20_000)}`);
  const circular = { ...capsule, blockers: [] as unknown[] };
  circular.blockers.push(circular);
  for (const input of [deep, circular]) expect(outcomeOf(() => verifyCapsule(input))).toBe("CAPSULE_MALFORMED");
});
