import { KeepfoldError } from "../error.js";
import { readOriginal, searchOriginals } from "../recall/archive.js";
import type { Database } from "../store/database.js";
import { indexSession } from "./index-session.js";
import { isInMemory } from "./rebuild.js";
import { follow, referenceTo } from "./references.js";
import { archiveOf, foldedMessages, positionOf, type Session, sessionsIn } from "./sessions.js";

// A session may recall what its context stands for: its own messages since the last clear, and what others put into the memory.

async function rangeOf(database: Database, asking: Session, session: Session) {
  await indexSession(database, session);
  const from = (await positionOf(database.db, session.key, session.clearedThrough)).messages;
  return {
    from,
    end: session.key === asking.key ? Number.POSITIVE_INFINITY : await foldedMessages(database.db, session),
  };
}

/** The session's own matches first, then those of the others, newest session first. */
export async function search(database: Database, asking: Session, q: string, limit: number) {
  const others = (await sessionsIn(database.db, asking.scope)).filter(
    (each) => each.key !== asking.key && isInMemory(each),
  );
  const hits = [];
  for (const session of [asking, ...others.reverse()]) {
    if (hits.length >= limit) break;
    const { from, end } = await rangeOf(database, asking, session);
    const found = await searchOriginals(database, archiveOf(session), { q, limit, fromRef: from });
    hits.push(...found.flatMap((hit) => (hit.ref < end ? { ...hit, ref: referenceTo(session, hit.ref) } : [])));
  }
  return hits.slice(0, limit);
}

export async function read(database: Database, asking: Session, ref: number, offset: number) {
  const { place, number } = follow(ref);
  const session = (await sessionsIn(database.db, asking.scope)).find((each) => each.place === place);
  const range = session && (await rangeOf(database, asking, session));
  if (!session || !range || number < range.from || number >= range.end) {
    throw new KeepfoldError("NOT_FOUND", `there is no message ${ref} to recall`);
  }
  return { ...(await readOriginal(database, archiveOf(session), number, { offset })), ref };
}
