import { KeepfoldError } from "../error.js";
import { createKey, listKeys, revokeKey } from "../http/keys.js";
import { type Db, describeLocation, openDatabase } from "../store/database.js";
import { statOf } from "./files.js";
import { printable, table } from "./terminal.js";

interface CreateFlags {
  readonly db: string;
  readonly tenant: string;
  readonly role: "owner" | "worker";
  readonly swarm?: string;
  readonly worker?: string;
  readonly carrier?: string;
}

export async function runCreate({ db, tenant, role, swarm, worker, carrier }: CreateFlags): Promise<void> {
  // Whoever names a worker and forgets the role must not get an owner's key.
  if ([swarm, worker, carrier].some((given) => (given !== undefined) !== (role === "worker"))) {
    throw new KeepfoldError("INVALID_OPTION", "--role worker, --swarm, --worker and --carrier go together");
  }
  const as = role === "worker" ? { swarmId: swarm ?? "", workerId: worker ?? "", carrier: carrier ?? "" } : undefined;
  const { id, token } = await using(db, (open) => createKey(open, tenant, as));
  process.stdout.write(`${token}\n`);
  process.stderr.write(
    `Created ${role} key ${id} for the tenant ${printable(tenant)}. Its token is not shown again.\n`,
  );
}

export async function runList({ db, json }: { db: string; json?: boolean }): Promise<void> {
  const keys = await using(await existing(db), listKeys);
  const rows = keys.map(({ id, tenant, createdAt, role, swarmId, workerId, carrier }) => {
    return [tenant, id, createdAt, carrier ? `${role} ${workerId} of ${swarmId}, on ${carrier}` : role];
  });
  rows.unshift(["tenant", "id", "created", "role"]);
  if (json) process.stdout.write(`${JSON.stringify(keys, null, 2)}\n`);
  else process.stdout.write(keys.length > 0 ? `${table(rows).join("\n")}\n` : "No keys.\n");
}

export async function runRevoke(id: string, { db }: { db: string }): Promise<void> {
  await using(await existing(db), (open) => revokeKey(open, id));
  process.stderr.write(`Revoked key ${id}.\n`);
}

async function using<Value>(location: string, work: (db: Db) => Promise<Value>): Promise<Value> {
  const database = await openDatabase(location);
  return work(database.db).finally(() => database.close());
}

/** Opening a mistyped path would create a database there, and report that it has no keys. */
async function existing(location: string): Promise<string> {
  if (location.includes("://") || (await statOf(location))) return location;
  throw new KeepfoldError("NOT_FOUND", `there is no database at ${describeLocation(location)}; name it with --db`);
}
