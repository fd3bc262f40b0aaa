import { createHash } from "node:crypto";

/** Numbers in [0, 1) that follow from the labels. They fix what goes wrong; the timing is still the machine's. */
export function seeded(...labels) {
  let drawn = 0;
  return () => createHash("sha256").update(`${labels} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
}
