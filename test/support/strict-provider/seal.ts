import { createHmac } from "node:crypto";

const TAG_BYTES = 32;
const tagOf = (claims: Buffer, subject: unknown) =>
  createHmac("sha256", "strict-provider").update(claims).update(JSON.stringify(subject)).digest();

/** An opaque token that carries `claims` and opens only beside the same `subject`. */
export function seal(subject: unknown, claims: object = {}) {
  const bytes = Buffer.from(JSON.stringify(claims));
  return Buffer.concat([tagOf(bytes, subject), bytes]).toString("base64");
}

export function unseal<Claims>(subject: unknown, token: unknown): Claims | undefined {
  const bytes = Buffer.from(String(token), "base64");
  const claims = bytes.subarray(TAG_BYTES);
  return tagOf(claims, subject).equals(bytes.subarray(0, TAG_BYTES)) ? JSON.parse(claims.toString()) : undefined;
}
