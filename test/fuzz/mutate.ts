import fc from "fast-check";
import { KeepfoldError } from "../../src/index.js";
import { throughJson } from "../support/checks.js";

/** `PROPERTY_RUNS` and `PROPERTY_SEED` make a longer or another run. */
export const runs = (usual: number) => ({
  seed: Number(process.env.PROPERTY_SEED ?? 1),
  numRuns: Number(process.env.PROPERTY_RUNS ?? usual),
});

type Place = [parent: object, key: string];

const placesIn = (value: unknown): Place[] =>
  typeof value === "object" && value
    ? Object.entries(value).flatMap(([key, child]): Place[] => [[value, key], ...placesIn(child)])
    : [];

const anywhere = fc.noBias(fc.nat());
const NUMBERS = [0, -1, 1, 0.5, 1e9, 1e300];
const TEXTS = ["", "constructor", "__proto__", "\0", "\ud83d", "data:", "{"];
const SHAPES = [null, true, [], {}, [null], [{}], [[]], { toString: null }];

const change = fc.record({
  kind: fc.constantFrom("set", "copy", "remove", "repeat"),
  at: anywhere,
  from: anywhere,
  odd: fc.constantFrom<unknown>(...NUMBERS, ...TEXTS, ...SHAPES),
});

/** A sound JSON value with a few places changed. Values move about within it, so ids, roles and types stay plausible. */
export const mutated = <Value>(sound: Value): fc.Arbitrary<Value> =>
  fc.array(change, { minLength: 1, maxLength: 4 }).map((changes) => {
    const value = throughJson(sound);
    for (const { kind, at, from, odd } of changes) {
      const places = placesIn(value);
      const [parent, key] = places[at % places.length] ?? [{}, ""];
      const namesakes = places.filter(([, name]) => name === key);
      const donors = from % 3 ? namesakes : places;
      const copy = Reflect.get(...(donors[from % donors.length] ?? [[odd], "0"]));
      if (Array.isArray(parent) && kind === "repeat") parent.splice(Number(key), 0, throughJson(copy));
      else if (Array.isArray(parent) && kind === "remove") parent.splice(Number(key), 1);
      else if (kind === "remove") Reflect.deleteProperty(parent, key);
      else Reflect.set(parent, key, throughJson(kind === "set" ? odd : copy));
    }
    return value;
  });

/** A text with a few stretches replaced by one of `pieces`. */
export const spliced = (sound: string, pieces: readonly string[]): fc.Arbitrary<string> =>
  fc
    .array(fc.tuple(anywhere, fc.nat(30), fc.constantFrom("", ...pieces)), { minLength: 1, maxLength: 4 })
    .map((edits) =>
      edits.reduce((text, [place, length, piece]) => {
        const at = place % (text.length + 1);
        return text.slice(0, at) + piece + text.slice(at + length);
      }, sound),
    );

/** Undefined for a refusal with a code. Any other error fails the test. */
export async function unlessRefused<Value>(work: () => Value): Promise<Awaited<Value> | undefined> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof KeepfoldError) return undefined;
    throw error;
  }
}
