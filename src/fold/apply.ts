import type { Fault } from "../formats/check.js";
import { type Edit, toWellFormed, valueAt } from "../formats/edit.js";
import { editItem, type Item, itemOf, joinItems } from "../formats/item.js";
import type { Recorded, Transcript } from "../formats/read-transcript.js";
import { type Repair, repair } from "../formats/repair.js";
import { type Cut, type Cuttable, cutText, cutWithReference } from "../plan/shorten.js";
import { asObject, type JsonObject } from "../transcript/json.js";
import { allParts, means, type Part } from "../transcript/message.js";
import { type Fold, inView } from "./fold.js";
import { handleOf, referenceTo } from "./references.js";

/** The messages to send, after the leading system ones. */
export interface View {
  readonly items: readonly Item[];
  /** Why a message that is in view is not as it was. */
  readonly changes: ReadonlyMap<number, string>;
  readonly repairs: readonly Repair[];
  /** What could not be repaired. */
  readonly faults: readonly Fault[];
}

export type Layout = Omit<Fold, "version" | "remarks" | "pins" | "warnings" | "digest">;

const BOUNDARY = "[keepfold: the earlier conversation was compacted]";

export const wrapAttachment = (text: string): string => `<keepfold-attachment>\n${text}\n</keepfold-attachment>`;

/** Pure: the same fold and history give the same messages. Those that it leaves alone are the caller's own objects. */
export function applyFold(transcript: Transcript, fold: Layout): View {
  const { format, messages, raws } = transcript;
  const changes = new Map<number, string>();
  const mended: Repair[] = [];
  const cuts = new Map<number, Cut[]>();
  for (const cut of fold.cuts) if (!cuts.get(cut.message)?.push(cut)) cuts.set(cut.message, [cut]);
  const hoists = format.rules.compactionHidesPast === true;

  const itemsAt = (at: number): Item[] => {
    const message = messages[at] as Recorded;
    let item: Item = { raw: raws[at] as JsonObject, message, sources: [at] };
    if (!message.wellFormed) {
      item = itemOf(format, asObject(toWellFormed(item.raw)), [at]);
      mended.push({ fault: "split-character", at });
    }
    if (at >= fold.seen.count) return [item];
    const edits: Edit[] = [];
    const change = (reason: string, edit: Edit) => {
      edits.push(edit);
      changes.set(at, reason);
    };
    for (const part of item.message.parts) {
      if (hoists && means(part, "compaction")) edits.push({ path: part.block });
      if (part.kind === "reasoning" && part.bound && at < fold.staleBefore) {
        change("stale thinking removed", { path: part.block });
      }
    }
    const parts = cuts.has(at) ? allParts(item.message) : [];
    const handle = fold.cited === "by-handle" ? handleOf(message.hash) : undefined;
    const standIn = (part: Cuttable, keep: number) =>
      fold.cited ? cutWithReference(part, keep, referenceTo(at, message.hash), handle) : cutText(part, keep);
    for (const { part: index, keep } of cuts.get(at) ?? []) {
      const cut = parts[index] && editFor(parts[index], (part) => standIn(part, keep));
      if (cut) change(...cut);
    }
    return editItem(format, item, edits);
  };
  // This runs on every request, and `flatMap` is slow.
  const kept: Item[] = [];
  for (const at of inView(fold, messages.length)) for (const item of itemsAt(at)) kept.push(item);

  const { items, repairs, faults } = repair(format, arrange(transcript, fold, kept));
  return { items, changes, repairs: [...mended, ...repairs], faults };
}

function editFor(part: Part, standIn: (part: Cuttable) => string): [string, Edit] | undefined {
  if (means(part, "citations")) return ["citations of folded documents removed", { path: part.block }];
  if (!("slot" in part) || !part.slot) return undefined;
  const { path, encode = String } = part.slot;
  const reason = part.kind === "media" ? `${part.medium} removed` : "cut to head and tail";
  return [reason, { path, value: encode(standIn(part)) }];
}

const notes = new WeakMap<Layout, string>();

/** Mended once, since that reads all of it. */
function noteOf(fold: Layout): string {
  if (!notes.has(fold)) notes.set(fold, fold.note.toWellFormed());
  return notes.get(fold) as string;
}

/** The order: the provider's compaction, the note, carried system messages, protected frames, tail, attachments. */
function arrange(transcript: Transcript, fold: Layout, kept: readonly Item[]): Item[] {
  const { format } = transcript;
  const { rules } = format;
  const sourceOf = (item: Item) => item.sources[0] ?? -1;
  const isPlainUser = (item?: Item): item is Item => item?.message.role === "user" && !item.message.foreign;
  const say = (text: string) => itemOf(format, format.userMessage(text));

  const precedesNote = (item: Item) =>
    !rules.compactionHidesPast && sourceOf(item) <= fold.compaction && fold.compaction < fold.covers.count;
  const isCarried = (item: Item) => item.message.role === "system" && sourceOf(item) < fold.covers.count;
  const head = rules.compactionHidesPast ? hoistCompaction(transcript, fold) : kept.filter(precedesNote);
  const rest = kept.filter((item) => !precedesNote(item));
  const carried = rest.filter(isCarried);
  const body = rest.filter((item) => !isCarried(item));

  const opening = fold.note ? [noteOf(fold)] : [];
  const attachments = fold.attachments.map((text) => wrapAttachment(text.toWellFormed()));
  // Nothing may follow tool results, and text after the model's own would change whose turn it is.
  const lastSeen = body.findLastIndex((item) => sourceOf(item) === fold.seen.count - 1);
  const host = body[lastSeen];
  if (attachments.length > 0 && isPlainUser(host))
    body[lastSeen] = joinItems(format, host, say(attachments.join("\n")));
  else opening.push(...attachments);

  const firstTurnEnd = body.findIndex(({ message }) => message.role === "assistant" || message.role === "system");
  // Either place stays the same as the history grows.
  const systemAt = !rules.systemPrecedesAssistant ? 0 : firstTurnEnd >= 0 ? firstTurnEnd : body.length;
  const ordered = [...body.slice(0, systemAt), ...carried, ...body.slice(systemAt)];
  if (opening.length === 0) return [...head, ...ordered];
  const note = say(opening.join("\n"));
  const [first, ...others] = ordered;
  return isPlainUser(first) ? [...head, joinItems(format, note, first), ...others] : [...head, note, ...ordered];
}

/** The provider ignores what precedes its block, so the block goes ahead of the note, in a message of its own. */
function hoistCompaction({ format, messages, raws }: Transcript, { compaction }: Layout): Item[] {
  const raw = raws[compaction];
  const part = messages[compaction]?.parts.findLast((each) => means(each, "compaction"));
  if (!raw || !part) return [];
  const block = itemOf(format, { ...raw, content: [valueAt(raw, part.block)] }, [compaction]);
  // A signed block has to stay first. Any other needs a user turn ahead of it, as it had.
  return compaction === 0 ? [block] : [itemOf(format, format.userMessage(BOUNDARY)), block];
}
