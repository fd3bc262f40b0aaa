import { hash, timingSafeEqual } from "node:crypto";

/** Compares hashes, so that the time taken tells nothing of the token, not even its length. */
export const isToken = (given: string, token: string): boolean =>
  timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", token, "buffer"));
