import { setImmediate } from "node:timers/promises";
import { EMPTY_DIGEST } from "../digest/digest.js";
import type { Db } from "../store/database.js";
import { messagesOf, turnsAfter } from "./batch.js";
import { absorbTurns, readTurns, writeMemory } from "./digest-memory.js";
import type { Env } from "./env.js";
import type { MemoryFold } from "./memory.js";
import { formatNamed, positionOf, sessionsIn } from "./sessions.js";

const PAGE = 500;

/**
 * A scope's memory made afresh from the folded turns of all its sessions but one, in the order they came.
 * It takes the digest alone, so that forgetting never waits for a model and cannot fail with one.
 */
export async function rebuildMemory(
  { settings, count }: Env,
  db: Db,
  scope: string,
  without: number,
): Promise<MemoryFold | null> {
  const sessions = (await sessionsIn(db, scope)).filter(
    (each) => each.key !== without && each.foldedThrough > each.clearedThrough,
  );
  if (sessions.length === 0) return null;
  const readers = await Promise.all(
    sessions.map(async (session) => {
      const format = formatNamed((await positionOf(db, session.key)).format).name;
      const page = (after: number) =>
        turnsAfter(db, session.key, after).where("seq", "<=", session.foldedThrough).limit(PAGE).execute();
      return { id: session.id, format, page, turns: await page(session.clearedThrough) };
    }),
  );

  let digest = EMPTY_DIGEST;
  for (let open = readers.filter(({ turns }) => turns.length > 0); open.length > 0; ) {
    const runs: { id: string; format: (typeof readers)[number]["format"]; messages: unknown[] }[] = [];
    for (let taken = 0; taken < PAGE && open.length > 0; taken++) {
      const reader = open.reduce((a, b) => ((b.turns[0]?.createdAt ?? 0) < (a.turns[0]?.createdAt ?? 0) ? b : a));
      const turn = reader.turns.shift();
      if (!turn) break;
      if (runs.at(-1)?.id !== reader.id) runs.push({ id: reader.id, format: reader.format, messages: [] });
      for (const message of messagesOf(turn)) runs.at(-1)?.messages.push(message);
      if (reader.turns.length === 0) reader.turns = await reader.page(turn.seq);
      if (reader.turns.length === 0) open = open.filter((each) => each !== reader);
    }
    digest = absorbTurns(digest, readTurns(runs), settings.capTokens);
    await setImmediate();
  }
  return writeMemory(digest, settings.capTokens, count);
}
