import { timingSafeEqual } from "node:crypto";
import type { Context } from "hono";
import { KeepfoldError } from "../error.js";
import type { Db } from "../store/database.js";
import { unavailable } from "./errors.js";
import { DEFAULT_TENANT, hashOf, tenantOfKey } from "./keys.js";

const bearerOf = (c: Context) => /^Bearer +(.+)$/i.exec(c.req.header("authorization") ?? "")?.[1];

export const unauthorized = () => new KeepfoldError("UNAUTHORIZED", "send a valid token as `Authorization: Bearer`");

/** Compares hashes, so that the time taken tells nothing of the token, not even its length. */
export function bears(c: Context, token: string): boolean {
  const given = bearerOf(c);
  return given !== undefined && timingSafeEqual(hashOf(given), hashOf(token));
}

/** The tenant that a request speaks for. `defaultToken` is the default tenant's, besides its keys. */
export async function authenticate(c: Context, db: Db, defaultToken: string | undefined): Promise<string> {
  if (defaultToken && bears(c, defaultToken)) return DEFAULT_TENANT;
  const given = bearerOf(c);
  const tenant = given && (await tenantOfKey(db, given).catch(unavailable));
  if (!tenant) throw unauthorized();
  return tenant;
}
