import type { z } from "zod";
import { compact } from "../compactor/compact.js";
import { CLOSE, lineOf, OPEN, spell } from "../digest/note-syntax.js";
import { applyFold } from "../fold/apply.js";
import { prefixOf } from "../fold/fold.js";
import type { Format } from "../formats/format.js";
import { readTranscript } from "../formats/read-transcript.js";
import type { Database } from "../store/database.js";
import type { JsonObject } from "../transcript/json.js";
import { newestCompaction } from "../transcript/message.js";
import type { contextQuery } from "./api.js";
import { messagesOf, turnsAfter } from "./batch.js";
import { carriedBy } from "./carried.js";
import { memoryOf } from "./memory.js";
import { findSession, formatNamed, positionOf } from "./sessions.js";

const NO_MEMORY = "[keepfold: the conversation starts here]";

export async function contextOf(
  database: Database,
  tenant: string,
  id: string,
  { budget, model, format: wanted }: z.infer<typeof contextQuery>,
) {
  // One snapshot: a fold that lands meanwhile can neither repeat a turn nor hide one.
  const { memory, carried, turns, last, foldedInto } = await database.read(async (db) => {
    const { key, scope, foldedThrough, foldedInto } = await findSession(db, tenant, id);
    const turns = await turnsAfter(db, key, foldedThrough).execute();
    const last = turns.at(-1) ?? (await positionOf(db, key));
    return { memory: await memoryOf(db, scope), carried: await carriedBy(db, key), turns, last, foldedInto };
  });
  const format = formatNamed(last.format ?? (last.seq === 0 ? wanted : undefined) ?? null);
  const messages = arrange(
    format,
    memory.fold && asNote(memory.fold.text),
    carried.map(({ raw }) => raw),
    turns.flatMap(messagesOf).slice(foldedInto),
  );
  const fitted =
    budget === undefined ? messages : (await compact(messages, { budget, model, format: format.name })).request;
  return { messages: fitted, memoryVersion: memory.version };
}

/** Another compactor's text is labelled as a model's, so that it does not pass for the user's. */
const asNote = (text: string): string =>
  text.startsWith(`${OPEN}\n`) && text.endsWith(`\n${CLOSE}`)
    ? text
    : [OPEN, lineOf({ voice: "summary", label: "model" }, spell("summary", text)), CLOSE].join("\n");

/** Lays the messages out as a fold does, so that they are placed and repaired by the same rules. */
function arrange(format: Format, note: string | null, carried: JsonObject[], active: JsonObject[]): JsonObject[] {
  // Where a system message cannot come first, a stand-in for the folded turns keeps it inside the history.
  const inside = note !== null && format.rules.systemPrecedesAssistant ? [format.userMessage(NO_MEMORY)] : [];
  const transcript = readTranscript(format, [...inside, ...carried, ...active]);
  const { messages, rawLead } = transcript;
  const opensWithUser = (messages.find(({ role }) => role !== "system")?.role ?? "user") === "user";
  const { items } = applyFold(transcript, {
    covers: prefixOf(messages, inside.length),
    seen: prefixOf(messages, messages.length),
    kept: [],
    cuts: [],
    // Which memory a signature was made under is not known, so none is kept once there is one.
    staleBefore: note === null && opensWithUser ? 0 : messages.length,
    compaction: newestCompaction(messages),
    note: note ?? (opensWithUser ? "" : NO_MEMORY),
    attachments: [],
  });
  return [...rawLead, ...items.map(({ raw }) => raw)];
}
