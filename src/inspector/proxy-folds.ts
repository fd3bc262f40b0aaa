import { KeepfoldError } from "../error.js";
import type { Fold } from "../fold/fold.js";
import type { MessageFate, Report } from "../fold/report.js";
import { ownerOf, passingThrough } from "../recall/histories.js";
import type { Db } from "../store/database.js";
import type { Reach } from "./archive-reader.js";
import { NOW, type Place, type View } from "./data.js";
import { keptSince, remarksOn, spansOf } from "./spans.js";

// A view's id is the key of the exchange that made the fold. Messages are numbered as the fold and recall number them.

async function exchangeAt(db: Db, { session, view }: Place) {
  const all = db.selectFrom("exchanges").select(["key", "fold_hash", "messages"]).where("session", "=", session);
  const query =
    view === NOW ? all.orderBy("key", "desc").limit(1) : all.where("key", "=", /^\d{1,15}$/.test(view) ? +view : -1);
  const exchange = await query.executeTakeFirst();
  if (!exchange) throw new KeepfoldError("NOT_FOUND", "there is no such session or fold");
  return exchange;
}

const applied = (db: Db, hash: string) =>
  db.selectFrom("folds").where("seen_hash", "=", hash).orderBy("revision", "desc").limit(1);

/** The originals that are known to be this history's. */
export async function reachAt(db: Db, place: Place): Promise<Reach | undefined> {
  const { fold_hash: seen } = await exchangeAt(db, place);
  const row = seen && (await applied(db, seen).select(["conversation", "reach_hash"]).executeTakeFirst());
  if (!row) return undefined;
  // A later fold may have stored all that this one saw, and so the messages that it kept.
  for (const hash of [seen, row.reach_hash]) {
    const [found] = await passingThrough(db, JSON.parse(row.conversation) ?? undefined, hash)
      .limit(1)
      .execute();
    if (found) return { owner: ownerOf(found.id), to: found.ref };
  }
  return undefined;
}

const KEPT_ONLY = "The proxy stores a message's text only once a fold has removed or shortened it.";
const NONE_KEPT = "No originals are stored for this fold: keeping them is turned off, or they have been purged.";

export async function viewAt(db: Db, place: Place): Promise<View> {
  const { fold_hash: seen, messages } = await exchangeAt(db, place);
  if (seen === null) return { note: "", spans: keptSince([], messages), remarks: [], absence: KEPT_ONLY };
  const row = await applied(db, seen).select("fold").executeTakeFirst();
  if (!row) throw new KeepfoldError("NOT_FOUND", "this fold has been purged");
  const fold: Fold = JSON.parse(row.fold);
  const made = await db
    .selectFrom("exchanges")
    .select("report")
    .where("session", "=", place.session)
    .where("fold_hash", "=", seen)
    .where("report", "is not", null)
    .orderBy("key", "desc")
    .limit(1)
    .executeTakeFirst();
  const report: Report | undefined = made?.report ? JSON.parse(made.report) : undefined;
  const fates = report?.messages.slice(-fold.seen.count) ?? fatesUnder(fold);
  const lead = (report?.messages.length ?? fates.length) - fates.length;
  return {
    note: fold.note,
    spans: keptSince(spansOf(fates), messages - lead),
    remarks: report ? remarksOn(report) : fold.warnings,
    absence: (await reachAt(db, place)) ? KEPT_ONLY : NONE_KEPT,
  };
}

/** For a fold that this session took over and did not make, and so has no report of. */
function fatesUnder({ seen, covers, kept, remarks, cuts }: Fold) {
  const fates = Array.from(
    { length: seen.count },
    (_, at): Pick<MessageFate, "fate" | "reason"> =>
      at < covers.count ? { fate: "folded", reason: "older than the tail" } : { fate: "kept", reason: "tail" },
  );
  for (const { message, reason } of remarks) fates[message] = { fate: "folded", reason };
  for (const { message, reason } of kept) fates[message] = { fate: "kept", reason };
  for (const { message } of cuts) fates[message] = { fate: "shortened", reason: "cut" };
  return fates;
}
