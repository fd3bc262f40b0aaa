import type { Database } from "../store/database.js";
import type { Queue } from "./queue.js";

/**
 * SQS where a queue's URL is given, otherwise the queue that goes with the database. Only that one is loaded.
 * `onError` hears of failures in the background, after which the queue carries on.
 */
export async function openQueue(
  database: Database,
  sqsUrl: string | undefined,
  onError: (error: unknown) => void,
): Promise<Queue> {
  if (sqsUrl !== undefined) return (await import("./sqs.js")).sqsQueue(sqsUrl, onError);
  if (database.dialect === "postgres") return (await import("./graphile.js")).graphileQueue(database.location, onError);
  return (await import("./embedded.js")).embeddedQueue(database.db, onError);
}
