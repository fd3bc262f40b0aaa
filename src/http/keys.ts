import { createHash, randomBytes } from "node:crypto";
import { KeepfoldError } from "../error.js";
import type { Actor } from "../handoff/swarm/actor.js";
import { type CarrierRef, carrierRef } from "../handoff/swarm/api.js";
import type { Database, Db } from "../store/database.js";
import type { KeyRow } from "../store/schema.js";
import { name, parse } from "../validate.js";

export const DEFAULT_TENANT = "default";

/** A key holds 256 random bits, so a fast hash without salt is enough. */
export const hashOf = (token: string): Buffer => createHash("sha256").update(token).digest();

/**
 * An owner's key, or with `as` a worker's. Only the hash is stored. The id is part of the token, so a leaked token
 * says which key to revoke.
 */
export async function createKey(db: Db, tenant: string, as?: CarrierRef): Promise<{ id: string; token: string }> {
  if (!name.safeParse(tenant).success) {
    throw new KeepfoldError("INVALID_OPTION", "a tenant's name is 1 to 200 characters, with no control characters");
  }
  const { swarmId: swarm, workerId: worker, carrier } = as ? parse("key", carrierRef, as, "INVALID_OPTION") : {};
  const id = randomBytes(6).toString("hex");
  const token = `kf_${id}_${randomBytes(32).toString("hex")}`;
  const hash = hashOf(token).toString("hex");
  await db
    .insertInto("api_keys")
    .values({ id, tenant, hash, swarm, worker, carrier, created_at: Date.now() })
    .execute();
  return { id, token };
}

/** A token for the default tenant, unless an owner has a key. Of processes that start together, one gets it. */
export function createFirstKey(database: Database): Promise<string | undefined> {
  return database.write("keys", async (db) => {
    if (await db.selectFrom("api_keys").select("id").where("carrier", "is", null).limit(1).executeTakeFirst())
      return undefined;
    return (await createKey(db, DEFAULT_TENANT)).token;
  });
}

const carrierOf = ({ swarm, worker, carrier }: KeyRow): CarrierRef | undefined =>
  carrier === null ? undefined : { swarmId: swarm ?? "", workerId: worker ?? "", carrier };

export async function listKeys(db: Db) {
  const rows = await db.selectFrom("api_keys").selectAll().orderBy("created_at").orderBy("id").execute();
  return rows.map((row) => {
    const as = carrierOf(row);
    const createdAt = new Date(row.created_at).toISOString();
    return { id: row.id, tenant: row.tenant, createdAt, role: as ? "worker" : "owner", ...as };
  });
}

export async function revokeKey(db: Db, id: string): Promise<void> {
  const { numDeletedRows } = await db.deleteFrom("api_keys").where("id", "=", id).executeTakeFirstOrThrow();
  // The id is not repeated, in case a token was given in its place.
  if (!numDeletedRows) throw new KeepfoldError("NOT_FOUND", "no key has that id; `keepfold keys list` shows them");
}

/** Never cached, so that a revocation holds at once in every process. */
export async function actorOfKey(db: Db, token: string): Promise<Actor | undefined> {
  const hash = hashOf(token).toString("hex");
  const row = await db.selectFrom("api_keys").selectAll().where("hash", "=", hash).executeTakeFirst();
  return row && { tenant: row.tenant, keyId: row.id, as: carrierOf(row) };
}
