import type { Queue } from "../queue/queue.js";
import type { Database } from "../store/database.js";
import type { CountTokens } from "../tokens/tokenizer.js";
import type { Background } from "./background.js";
import type { MemoryCompactor } from "./compactor.js";
import type { ServiceEvent, Settings } from "./options.js";

/** What the parts of one service share. */
export interface Env {
  readonly database: Database;
  readonly queue: Queue;
  readonly settings: Settings;
  readonly registry: ReadonlyMap<string, MemoryCompactor>;
  readonly count: CountTokens;
  readonly background: Background;
  emit(event: ServiceEvent): void;
}
