import { KeepfoldError } from "../error.js";
import type { Fold } from "../fold/fold.js";
import { reachOf } from "../fold/references.js";
import type { Db } from "../store/database.js";
import { asObject, asString } from "../transcript/json.js";
import { columnFor, passingThrough } from "./histories.js";

/** As much of a fold as says what it removed. */
export type Reach = Pick<Fold, "covers" | "cuts" | "conversation">;

/**
 * Whose originals: what a fold removed, all that was stored under a `conversation` name, or one history out of `list()`.
 * A result's `fold` is undefined until something has been folded, and then reaches nothing.
 */
export type Source = Reach | { readonly conversation: string } | { readonly id: string } | undefined;

/** The part of a stored history that a source may see: its messages up to `to`. */
export interface Extent {
  readonly id: string;
  readonly archive: number;
  readonly to: number;
}

const isFold = (source: object): source is Reach => "covers" in source;

export async function extentsOf(db: Db, source: Source): Promise<Extent[]> {
  if (!source) return [];
  if (typeof source === "object" && isFold(source)) {
    // The history may have gone on as someone else's, so a fold sees no further than what it removed itself.
    const rows = await passingThrough(db, source.conversation, reachOf(source).hash).limit(1).execute();
    return rows.map(({ id, archive, ref }) => ({ id, archive, to: ref }));
  }
  const { id, conversation } = asObject(source);
  if (typeof (id ?? conversation) !== "string") {
    throw new KeepfoldError("INVALID_OPTION", "expected a result's `fold`, `{ conversation }` or `{ id }`");
  }
  const all = db.selectFrom("histories").select(["id", "archive", "messages"]).orderBy("updated_at", "desc");
  const rows = await (id === undefined
    ? all.where("conversation", "=", columnFor(asString(conversation)))
    : all.where("id", "=", asString(id))
  ).execute();
  return rows.map(({ id, archive, messages }) => ({ id, archive, to: messages - 1 }));
}

/** The ids of the histories that belong to a source alone. */
export async function ownedBy(db: Db, source: Source): Promise<string[]> {
  if (!source || typeof source !== "object" || !isFold(source))
    return (await extentsOf(db, source)).map(({ id }) => id);
  if (source.conversation !== undefined) return ownedBy(db, { conversation: source.conversation });
  const { hash } = reachOf(source);
  const rows = await passingThrough(db, undefined, hash).execute();
  const longer = rows.find(({ head }) => head !== hash);
  if (!longer) return rows.map(({ id }) => id);
  const why = `the history ${longer.id} goes on past this fold, perhaps as another conversation`;
  throw new KeepfoldError("CONFLICT", `${why}: erase it by its newest fold or by its id`);
}
