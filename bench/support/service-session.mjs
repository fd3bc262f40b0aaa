// Long sessions for the service, made of real source and prose.
import { setTimeout } from "node:timers/promises";
import { passages } from "./input.mjs";
import { tokensIn } from "./tokens.mjs";

const passage = passages(0);
const PASSAGES = Array.from({ length: 20_000 }, () => passage(420));

/** A little over 100 tokens, with one word of its own. */
export const turnAt = (seq) => [
  { role: "user", content: `What about ticket${seq}?` },
  { role: "assistant", content: PASSAGES[(seq * 7919) % PASSAGES.length] },
];

/** A memory near the default cap, at no cost: folding is not what is timed. */
export async function* fixedMemory() {
  yield { type: "memory.folded", fold_text: PASSAGES.slice(0, 8).join(""), fold_token_count: null };
}

export const rowOf = (session, seq, tokens = 0) => ({
  session,
  seq,
  idempotency_key: crypto.randomUUID(),
  format: null,
  messages_through: 2 * seq,
  tokens_through: tokens,
  created_at: Date.now(),
  messages: JSON.stringify(turnAt(seq)),
});

export async function openSession(service, id) {
  await service.tenant().openSession(id, { agent: "bench", subject: id, user: "ada" });
  return (await service.database.db.selectFrom("sessions").select("key").where("id", "=", id).executeTakeFirst()).key;
}

/** Resolves when a worker has folded every turn. */
export async function foldAll(api, id) {
  for (let { run } = await api.compact(id); run; { run } = await api.compact(id)) {
    if (run.status === "failed" || run.diagnostic) throw new Error(run.diagnostic);
    await setTimeout(2);
  }
}

/** Loads the record in bulk, has a worker fold and index it, and adds ten active turns. Returns its tokens. */
export async function foldedSession(service, id, turns) {
  const [api, { db }, key] = [service.tenant(), service.database, await openSession(service, id)];
  const loaded = turns - 10;
  const rows = [];
  let tokens = 0;
  for (let seq = 1; seq <= loaded; seq++) {
    for (const { content } of turnAt(seq)) tokens += tokensIn(content);
    if (rows.push(rowOf(key, seq, tokens)) === 1000 || seq === loaded) {
      await db.insertInto("turns").values(rows.splice(0)).execute();
    }
  }
  const worker = await service.startWorker();
  await foldAll(api, id);
  await worker.stop();
  await service.idle();
  for (let at = 1; at <= 10; at++) await api.append(id, { messages: turnAt(at) });
  return tokens;
}
