// The durable service, in process and over HTTP.
import assert from "node:assert/strict";
import { createClient } from "../../dist/http/client.js";
import { createService } from "../../dist/service/index.js";
import { cold } from "../support/cold.mjs";
import { serving } from "../support/command.mjs";
import { onEachDatabase } from "../support/databases.mjs";
import { label, requestEnds, SIZES, session, USUAL } from "../support/input.mjs";
import { fixedMemory, foldAll, foldedSession, openSession, rowOf, turnAt } from "../support/service-session.mjs";
import { report } from "../support/table.mjs";
import { ms, pair, timed } from "../support/time.mjs";
import { forgetWords, tokenise } from "../support/tokens.mjs";

/** No fold falls due by itself, so that none runs beside what is timed. */
const NEVER = { minTurns: 1e9, minTokens: 1e12 };

async function compare(work, against, [ours, theirs], rounds, atMost) {
  return { work, against, ...(await pair(timed(ours), timed(theirs), { rounds })), atMost };
}

const appending = (api, id) => (seq) => api.append(id, { messages: turnAt(seq) });

async function* appends({ db, insert }) {
  const service = await createService({ db, ...NEVER });
  const key = await openSession(service, "bare");
  let seq = 0;
  const bare = () => insert(rowOf(key, ++seq));
  await openSession(service, "new");
  yield compare("append", "a bare insert", [appending(service.tenant(), "new"), bare], 2000, 2);
  await service.close();

  // The worst case: with no worker every turn finds a fold due, and here it also waits for its trigger.
  const behind = await createService({ db });
  await openSession(behind, "behind");
  const append = appending(behind.tenant(), "behind");
  yield compare(
    "append and trigger, a fold overdue",
    "a bare insert",
    [(seq) => append(seq).then(behind.idle), bare],
    500,
  );
  await behind.close();
}

async function* longSessions({ db }) {
  const service = await createService({ db, ...NEVER, compactors: { default: fixedMemory } });
  const api = service.tenant();
  await foldedSession(service, "short", 100);
  const tokens = await foldedSession(service, "long", 100_000);
  const flat = (work, task, rounds, atMost) => compare(work, "100 turns", ["long", "short"].map(task), rounds, atMost);
  yield flat("context, 100,000 turns", (id) => () => api.context(id), 300, 1.5);
  yield flat("context with a budget, 100,000 turns", (id) => () => api.context(id, { budget: 8000 }), 300, 1.5);
  for (const [kind, q, found] of [
    ["a word of one old turn", "ticket42", true],
    ["a word of every turn", "about", true],
    ["three common words", "the response type", true],
    ["words that never meet", "ticket42 ticket43 about", false],
  ]) {
    assert.equal((await api.search("long", { q })).hits.length > 0, found, `Wrong hits for "${q}".`);
    yield flat(`recall in ${(tokens / 1e6).toFixed(1)}M tokens, ${kind}`, (id) => () => api.search(id, { q }), 30);
  }
  yield flat("append, from 100,000 turns", (id) => appending(api, id), 200, 1.5);
  await service.close();
}

async function* overHttp({ db }) {
  const token = crypto.randomUUID();
  const flags = ["--no-worker", "--fold-min-turns", "1000000", "--fold-min-tokens", "1000000000"];
  async function measure(url) {
    const api = createClient({ url, token });
    const health = () => fetch(`${url}/healthz`).then((response) => response.text());
    await api.openSession("http", { agent: "bench", subject: "http", user: "ada" });
    return [
      await compare("append over HTTP", "`GET /healthz`", [appending(api, "http"), health], 300),
      await compare(
        "context over HTTP, 100,000 turns of which 260 are active",
        "`GET /healthz`",
        [() => api.context("long"), health],
        100,
      ),
    ];
  }
  yield* await serving(["serve", "--db", db, ...flags], measure, { KEEPFOLD_TOKEN: token });
}

/** From asking for a fold of a whole session until the engine's own compactor has committed its memory. */
async function* folds({ db }) {
  const service = await createService({ db, ...NEVER });
  const api = service.tenant();
  await service.startWorker();
  for (const { tokens } of SIZES) {
    const body = session(0, tokens);
    const ends = [1, ...requestEnds(body.messages)];
    async function fold(round) {
      const id = `fold-${tokens}-${round}`;
      await openSession(service, id);
      for (const [at, end] of ends.slice(1).entries())
        await api.append(id, { messages: body.messages.slice(ends[at], end) });
      forgetWords();
      return ms(() => foldAll(api, id));
    }
    const once = cold(body, ({ messages }) => tokenise(messages));
    const times = await pair(fold, once, tokens > USUAL ? { rounds: 1, warmup: 0 } : { rounds: 3 });
    yield { work: `fold ${label(tokens)} into a memory`, against: "tokenising it once", ...times };
  }
  await service.close();
}

await onEachDatabase(async (database) => {
  const rows = [];
  for (const measure of [folds, appends, longSessions, overHttp])
    for await (const row of measure(database)) rows.push({ ...row, work: `${database.name}: ${row.work}` });
  report("The service", rows);
});
