import { workerData } from "node:worker_threads";
import { knownWindow } from "../compactor/budget.js";
import { checkOptions } from "../compactor/options.js";
import { storeOn } from "../recall/store.js";
import { StoredFolds } from "../recall/stored-folds.js";
import { lessonsIn, lessonsInMemory } from "../relay/lessons.js";
import { Planner } from "../relay/planner.js";
import { openDatabase } from "../store/database.js";
import { loadTokenizer } from "../tokens/tokenizer.js";
import { CONVERSATION, type Settings } from "./settings.js";
import { serveThread } from "./thread.js";

async function open({ options, db, originals, maxBody }: Settings) {
  const checked = checkOptions("createCompactor", options);
  const database = db === undefined ? undefined : await openDatabase(db);
  const store = database && storeOn(database);
  const planner = new Planner({
    options: { ...checked, store: originals ? store : undefined },
    folds: database && new StoredFolds(database, { light: true }),
    lessons: database ? lessonsIn(database.db) : lessonsInMemory(),
    conversation: CONVERSATION,
    maxBody,
  });
  // Loaded while the client starts, rather than on its first request.
  setTimeout(() => Promise.all([loadTokenizer(checked.tokenizer ?? "o200k"), knownWindow("gpt-5")]));
  return { plan: planner.plan.bind(planner), close: async () => database?.close() };
}

export type PlannerApi = Awaited<ReturnType<typeof open>>;

serveThread(() => open(workerData));
