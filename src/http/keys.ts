import { createHash, randomBytes } from "node:crypto";
import { KeepfoldError } from "../error.js";
import { name } from "../service/api.js";
import type { Database, Db } from "../store/database.js";

export const DEFAULT_TENANT = "default";

/** A key holds 256 random bits, so a fast hash without salt is enough. */
export const hashOf = (token: string): Buffer => createHash("sha256").update(token).digest();

/** Only the hash is stored. The id is part of the token, so a leaked token says which key to revoke. */
export async function createKey(db: Db, tenant: string): Promise<{ id: string; token: string }> {
  if (!name.safeParse(tenant).success) {
    throw new KeepfoldError("INVALID_OPTION", "a tenant's name is 1 to 200 characters, with no control characters");
  }
  const id = randomBytes(6).toString("hex");
  const token = `kf_${id}_${randomBytes(32).toString("hex")}`;
  const hash = hashOf(token).toString("hex");
  await db.insertInto("api_keys").values({ id, tenant, hash, created_at: Date.now() }).execute();
  return { id, token };
}

/** A token for the default tenant, unless there is a key already. Of processes that start together, one gets it. */
export function createFirstKey(database: Database): Promise<string | undefined> {
  return database.write("keys", async (db) => {
    if (await db.selectFrom("api_keys").select("id").limit(1).executeTakeFirst()) return undefined;
    return (await createKey(db, DEFAULT_TENANT)).token;
  });
}

export async function listKeys(db: Db): Promise<{ id: string; tenant: string; createdAt: string }[]> {
  const rows = await db.selectFrom("api_keys").selectAll().orderBy("created_at").orderBy("id").execute();
  return rows.map(({ id, tenant, created_at }) => ({ id, tenant, createdAt: new Date(created_at).toISOString() }));
}

export async function revokeKey(db: Db, id: string): Promise<void> {
  const { numDeletedRows } = await db.deleteFrom("api_keys").where("id", "=", id).executeTakeFirstOrThrow();
  // The id is not repeated, in case a token was given in its place.
  if (!numDeletedRows) throw new KeepfoldError("NOT_FOUND", "no key has that id; `keepfold keys list` shows them");
}

/** Never cached, so that a revocation holds at once in every process. */
export async function tenantOfKey(db: Db, token: string): Promise<string | undefined> {
  const hash = hashOf(token).toString("hex");
  return (await db.selectFrom("api_keys").select("tenant").where("hash", "=", hash).executeTakeFirst())?.tenant;
}
