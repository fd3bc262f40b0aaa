import type { Format } from "../formats/format.js";
import type { Numbered } from "./batch.js";
import type { FoldInput } from "./compactor.js";
import type { Settings } from "./options.js";
import type { Session } from "./sessions.js";

// A memory is shared, so a reference has to name the session too. In a scope's first session it is the message's number.

const MESSAGES_PER_SESSION = 10_000_000;

export const referenceTo = ({ place }: Session, number: number): number => place * MESSAGES_PER_SESSION + number;

export const follow = (ref: number) => ({
  place: Math.floor(ref / MESSAGES_PER_SESSION),
  number: ref % MESSAGES_PER_SESSION,
});

/** One session's part of what a compactor is given. */
export const inputFor = (
  { canRecall }: Settings,
  session: Session,
  format: Format,
  messages: readonly Numbered[],
): FoldInput["sessions"][number] => ({
  id: session.id,
  format: format.name,
  // A copy, since the compactor may be anyone's function.
  messages: structuredClone(messages.map(({ raw }) => raw)),
  ...(canRecall && { refs: messages.map(({ number }) => referenceTo(session, number)) }),
});
