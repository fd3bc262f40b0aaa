import { createPrivateKey, createPublicKey, hash, KeyObject, sign, verify } from "node:crypto";
import { canonicalize } from "json-canonicalize";
import { KeepfoldError } from "../error.js";

/** An Ed25519 key, as PEM or as a `KeyObject`. */
export type Key = string | Buffer | KeyObject;

export const hashOf = (value: unknown): string => hash("sha256", canonicalize(value));

export const signatureOf = (value: unknown, key: KeyObject): string =>
  sign(null, Buffer.from(canonicalize(value)), key).toString("hex");

export const isSignedBy = (value: unknown, signature: string, key: KeyObject): boolean =>
  verify(null, Buffer.from(canonicalize(value)), key, Buffer.from(signature, "hex"));

export function readKey(key: Key, type: "private" | "public"): KeyObject {
  let cause: unknown;
  try {
    const create = type === "private" ? createPrivateKey : createPublicKey;
    const read = key instanceof KeyObject && key.type === type ? key : create(key as string);
    if (read.asymmetricKeyType === "ed25519") return read;
  } catch (error) {
    cause = error;
  }
  const advice = "`openssl genpkey -algorithm ed25519` makes a pair";
  throw new KeepfoldError("INVALID_OPTION", `the key is not an Ed25519 ${type} key in PEM; ${advice}`, { cause });
}
