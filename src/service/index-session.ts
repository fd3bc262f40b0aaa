import { addOriginals, highestRef } from "../recall/archive.js";
import type { Database } from "../store/database.js";
import { numbered, turnsAfter } from "./batch.js";
import { archiveOf, formatNamed, positionOf, type Session } from "./sessions.js";

const PAGE = 200;

/** Brings the search index up to the session's newest turn. Folds and searches do this, so that appends need not. */
export async function indexSession(database: Database, session: Session): Promise<void> {
  const { db } = database;
  const owner = archiveOf(session);
  const last = await positionOf(db, session.key);
  const format = formatNamed(last.format);
  const indexed = (await highestRef(db, owner)) + 1;
  // Every turn holds a message, so no more turns than messages can be missing.
  for (let after = Math.max(0, last.seq - (last.messages - indexed)); after < last.seq; after += PAGE) {
    const turns = await turnsAfter(db, session.key, after).limit(PAGE).execute();
    const items = turns.flatMap(numbered).map(({ number, raw }) => ({ ref: number, format, raw }));
    await addOriginals(
      database,
      owner,
      items.filter(({ ref }) => ref >= indexed),
    );
  }
}
