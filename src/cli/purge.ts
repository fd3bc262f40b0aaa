import { DAY_MS, purge } from "../proxy/purge.js";
import { describeLocation, openDatabase } from "../store/database.js";
import { existing } from "./recall-source.js";

export async function runPurge({ db, olderThan }: { db: string; olderThan?: number }): Promise<void> {
  const database = await openDatabase(await existing(db));
  const before = olderThan ? Math.floor(Date.now() - olderThan * DAY_MS) : Number.MAX_SAFE_INTEGER;
  const { histories, folds, requests } = await purge(database, before).finally(() => database.close());
  const counts = `histories: ${histories}, folds: ${folds}, records of requests: ${requests}`;
  process.stdout.write(`Erased from ${describeLocation(db)}: ${counts}\n`);
}
