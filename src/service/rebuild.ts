import { setImmediate } from "node:timers/promises";
import { EMPTY_DIGEST } from "../digest/digest.js";
import type { Db } from "../store/database.js";
import { numbered, turnsAfter } from "./batch.js";
import { absorbTurns, readTurns, writeMemory } from "./digest-memory.js";
import type { Env } from "./env.js";
import type { MemoryFold } from "./memory.js";
import { inputFor } from "./references.js";
import { foldedMessages, formatNamed, positionOf, type Session, sessionsIn } from "./sessions.js";

const PAGE = 500;

export const isInMemory = (session: Session): boolean =>
  session.foldedThrough > session.clearedThrough || session.foldedInto > 0;

/**
 * A scope's memory made afresh from what is folded in all its sessions but one, a session at a time so that answers
 * stay with their questions. It takes the digest alone, so forgetting never waits for a model and cannot fail with one.
 */
export async function rebuildMemory(
  { settings, count }: Env,
  db: Db,
  scope: string,
  without: number,
): Promise<MemoryFold | null> {
  const sessions = (await sessionsIn(db, scope)).filter((each) => each.key !== without && isInMemory(each));
  if (sessions.length === 0) return null;
  let digest = EMPTY_DIGEST;
  for (const session of sessions) {
    const format = formatNamed((await positionOf(db, session.key)).format);
    const end = await foldedMessages(db, session);
    for (let after = session.clearedThrough; after <= session.foldedThrough; after += PAGE) {
      const turns = await turnsAfter(db, session.key, after)
        .where("seq", "<=", session.foldedThrough + 1)
        .limit(PAGE)
        .execute();
      const messages = turns
        .flatMap(numbered)
        .filter(({ number, raw }) => number < end && format.read(raw).role !== "system");
      digest = absorbTurns(digest, readTurns([inputFor(settings, session, format, messages)]), settings.capTokens);
      await setImmediate();
    }
  }
  return writeMemory(digest, settings.capTokens, count);
}
