import type { Context } from "hono";
import { KeepfoldError } from "../error.js";
import { type Actor, requireOwner } from "../handoff/swarm/actor.js";
import type { Db } from "../store/database.js";
import { unavailable } from "./errors.js";
import { isToken } from "./is-token.js";
import { actorOfKey, DEFAULT_TENANT } from "./keys.js";

const bearerOf = (c: Context) => /^Bearer +(.+)$/i.exec(c.req.header("authorization") ?? "")?.[1];

export const unauthorized = () => new KeepfoldError("UNAUTHORIZED", "send a valid token as `Authorization: Bearer`");

export function bears(c: Context, token: string): boolean {
  const given = bearerOf(c);
  return given !== undefined && isToken(given, token);
}

/** Who a request speaks for, in either role. `defaultToken` is an owner's token of the default tenant. */
export async function identify(c: Context, db: Db, defaultToken: string | undefined): Promise<Actor> {
  if (defaultToken && bears(c, defaultToken)) return { tenant: DEFAULT_TENANT };
  const given = bearerOf(c);
  const actor = given && (await actorOfKey(db, given).catch(unavailable));
  if (!actor) throw unauthorized();
  return actor;
}

/** The tenant whose owner a request speaks for, and all of whose sessions it may read. A worker's key is refused. */
export async function authenticate(c: Context, db: Db, defaultToken: string | undefined): Promise<string> {
  const actor = await identify(c, db, defaultToken);
  requireOwner(actor, "be used beyond its own worker's routes");
  return actor.tenant;
}
