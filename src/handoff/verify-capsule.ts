import { KeyObject } from "node:crypto";
import { z } from "zod";
import { KeepfoldError, type KeepfoldErrorCode, messageOf } from "../error.js";
import { parseValues } from "../logs/parse-values.js";
import { asObject, isObject } from "../transcript/json.js";
import { describeIssue, parse } from "../validate.js";
import { BOUNDS, type Capsule, SCHEMA, capsule as schema, sha256 } from "./capsule.js";
import { hashOf, isSignedBy, type Key, readKey } from "./seal.js";

/** Strict, since a misspelt option would skip its check. */
const verifyOptions = z.strictObject({
  /** The signer's public key. With it, an unsigned capsule is refused. */
  key: z.custom<Key>().optional(),
  /** The hash that the capsule must have, such as an intent's. */
  hash: z.string().optional(),
});

export type VerifyOptions = z.infer<typeof verifyOptions>;

/** Room for indentation and escapes around a capsule of the largest size. */
const LONGEST_TEXT = BOUNDS.capsule * 8;
const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/g;

const CODE_BY_FIELD = new Map<unknown, KeepfoldErrorCode>([
  ["pressure", "CAPSULE_BAD_PRESSURE"],
  ["prepareAtRatio", "CAPSULE_BAD_PRESSURE"],
  ["createdAt", "CAPSULE_BAD_TIMES"],
  ["hash", "CAPSULE_MALFORMED_HASH"],
  ["checkpointHash", "CAPSULE_MALFORMED_HASH"],
  ["signature", "CAPSULE_BAD_SIGNATURE"],
]);

/**
 * Checks a capsule, given as a value or as JSON in a string or Buffer, and returns a copy of it.
 *
 * @throws KeepfoldError with a code that starts with `CAPSULE_`.
 */
export function verifyCapsule(input: unknown, options: VerifyOptions = {}): Capsule {
  // It has no fields of its own, so it would pass for no options, and any capsule with it.
  if (options instanceof KeyObject) throw new KeepfoldError("INVALID_OPTION", "give the key as an option: { key }");
  const expected = parse("options", verifyOptions, options, "INVALID_OPTION");
  const key = expected.key === undefined ? undefined : readKey(expected.key, "public");
  if (expected.hash !== undefined) parse("the expected hash", sha256, expected.hash, "CAPSULE_MALFORMED_HASH");

  const isText = typeof input === "string" || Buffer.isBuffer(input);
  const capsule = isText ? fromText(input.toString()) : checkContent(input);
  const { hash, ...hashed } = capsule;
  if (hashOf(hashed) !== hash) {
    throw new KeepfoldError("CAPSULE_ALTERED", "the capsule does not match its hash: it was changed after hashing");
  }
  if (expected.hash !== undefined && expected.hash !== hash) {
    throw new KeepfoldError("CAPSULE_WRONG_HASH", `the capsule's hash is ${hash}, and not ${expected.hash}`);
  }
  if (!key) return capsule;
  const { signature, ...signed } = hashed;
  if (!signature) throw new KeepfoldError("CAPSULE_UNSIGNED", "a key was given, and the capsule is not signed");
  if (isSignedBy(signed, signature.value, key)) return capsule;
  throw new KeepfoldError("CAPSULE_BAD_SIGNATURE", "the signature is not this key's signature of this capsule");
}

/** All but the hash's and the signature's values. */
export function checkContent(input: unknown): Capsule {
  if (!isObject(input)) throw new KeepfoldError("CAPSULE_MALFORMED", "a capsule is one JSON object");
  if (input.schema !== SCHEMA) {
    throw new KeepfoldError("CAPSULE_UNSUPPORTED", `capsule.schema: this keepfold reads ${SCHEMA} alone`);
  }
  const parsed = schema.safeParse(copyOf(input));
  if (!parsed.success) {
    const { issues } = parsed.error;
    const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0];
    throw new KeepfoldError(codeOf(issue), describeIssue("capsule", issue));
  }
  const { pressure, prepareAtRatio, createdAt } = parsed.data;
  if (pressure.utilizationRatio < prepareAtRatio) {
    throw new KeepfoldError("CAPSULE_BAD_PRESSURE", "the pressure is below prepareAtRatio, so no handoff was due");
  }
  if (Date.parse(createdAt) < Date.parse(pressure.observedAt)) {
    throw new KeepfoldError("CAPSULE_BAD_TIMES", `createdAt precedes the pressure's time, ${pressure.observedAt}`);
  }
  return parsed.data;
}

function codeOf(issue: z.core.$ZodIssue | undefined): KeepfoldErrorCode {
  if (issue?.code === "unrecognized_keys") return "CAPSULE_EXTRA_FIELD";
  const isBound = issue?.code === "too_big" || (issue?.code === "custom" && asObject(issue.params).isBound);
  return CODE_BY_FIELD.get(issue?.path[0]) ?? (isBound ? "CAPSULE_OVER_BOUND" : "CAPSULE_MALFORMED");
}

const overBound = () =>
  new KeepfoldError("CAPSULE_OVER_BOUND", `the capsule is over its bound of ${BOUNDS.capsule} bytes`);

/** Through JSON, so that what is checked is plain data that cannot change afterwards. */
function copyOf(input: object): unknown {
  try {
    const json = JSON.stringify(input);
    if (Buffer.byteLength(json) > BOUNDS.capsule) throw overBound();
    return JSON.parse(json, (key, value) => {
      // zod passes over this key, even in a strict object.
      if (key === "__proto__") throw new KeepfoldError("CAPSULE_EXTRA_FIELD", "the capsule has the field __proto__");
      return value;
    });
  } catch (cause) {
    if (cause instanceof KeepfoldError) throw cause;
    throw new KeepfoldError("CAPSULE_MALFORMED", "the capsule is not plain JSON, or is nested too deeply", { cause });
  }
}

function parseOne(text: string): unknown {
  try {
    const { values, cutOffset } = parseValues(text);
    return values.length === 1 && cutOffset === undefined ? values[0]?.value : undefined;
  } catch (cause) {
    throw new KeepfoldError("CAPSULE_MALFORMED", messageOf(cause), { cause });
  }
}

function fromText(text: string): Capsule {
  if (text.length > LONGEST_TEXT) throw overBound();
  const value = checkContent(parseOne(text.trimStart()));
  // Parsing keeps the last of a repeated key, so the others would travel unchecked.
  if (text.match(STRING)?.length === JSON.stringify(value).match(STRING)?.length) return value;
  throw new KeepfoldError("CAPSULE_EXTRA_FIELD", "the capsule has one of its fields twice");
}
