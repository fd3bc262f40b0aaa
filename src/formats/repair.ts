import { clip } from "../transcript/cut-text.js";
import { asObject, type JsonObject } from "../transcript/json.js";
import { textOf } from "../transcript/message.js";
import { type Pair, type Pairing, pairCalls } from "../transcript/pairing.js";
import { quoteAsData } from "../transcript/quote.js";
import { endOfResponse, type Fault, type FaultKind, findFaults } from "./check.js";
import { type Edit, valueAt } from "./edit.js";
import type { Format } from "./format.js";
import { editItem, type Item, itemOf, joinItems } from "./item.js";

const NO_RESULT = "[keepfold: no result was recorded for this call; it may or may not have run]";
const NO_REPLY = "[keepfold: no reply was recorded]";
const ORPHAN_CHARACTERS = 400;

export interface Repair {
  readonly fault: FaultKind;
  /** The message of the record in which it was found. */
  readonly at: number;
}

interface Damage {
  readonly format: Format;
  readonly items: readonly Item[];
  readonly faults: readonly Fault[];
  readonly pairing: Pairing;
}

/** In this order: each remedy can uncover faults that only later ones mend. */
const REMEDIES: readonly [readonly FaultKind[], (damage: Damage) => Item[]][] = [
  [["empty-content"], removeParts],
  [["repeated-call-id"], renameCalls],
  [["orphaned-result"], quoteOrphans],
  [["unanswered-call", "misplaced-result"], answerCalls],
  [["dangling-reasoning"], removeReasoningRuns],
  [["split-response"], joinResponses],
  [["misplaced-system"], delaySystem],
  [["repeated-role"], alternateRoles],
];

/** Mends what a provider would refuse. It depends on the items alone, so a history is mended the same way every time. */
export function repair(format: Format, given: readonly Item[]) {
  const examine = (items: readonly Item[]): Damage => {
    const messages = items.map(({ message }) => message);
    const pairing = pairCalls(messages, format.rules.responseSpansMessages === true);
    return { format, items, pairing, faults: findFaults(messages, format.rules, pairing) };
  };
  const repairs: Repair[] = [];
  let damage = examine(given);
  for (const [kinds, remedy] of REMEDIES) {
    const faults = damage.faults.filter(({ kind }) => kinds.includes(kind));
    if (faults.length === 0) continue;
    for (const { kind, at } of faults) {
      const source = damage.items[at]?.sources.at(-1);
      if (source !== undefined) repairs.push({ fault: kind, at: source });
    }
    damage = examine(remedy({ ...damage, faults }));
  }
  return { items: damage.items, repairs, faults: damage.faults };
}

/** Collects edits to items, and items to add after them, against the original numbering. */
function changesTo({ format, items }: Damage) {
  const edits = items.map((): Edit[] => []);
  const additions = items.map((): Item[] => []);
  return {
    edit: (at: number, edit: Edit) => edits[at]?.push(edit),
    addAfter: (at: number, item: Item) => additions[at]?.push(item),
    apply: () => items.flatMap((item, at) => [...editItem(format, item, edits[at] ?? []), ...(additions[at] ?? [])]),
  };
}

function removeParts(damage: Damage): Item[] {
  const changes = changesTo(damage);
  const last = damage.items.length - 1;
  for (const { at, part } of damage.faults) changes.edit(at, { path: part?.block ?? [] });
  const items = changes.apply();
  const { message, sources } = damage.items[last] as Item;
  // Removing an empty last turn must not turn the answer before it into a prefill.
  if (message.role === "user" && items.at(-1)?.message.role === "assistant") {
    items.push(itemOf(damage.format, damage.format.userMessage("[empty message]"), sources));
  }
  return items;
}

function renameCalls(damage: Damage): Item[] {
  const changes = changesTo(damage);
  const keys = damage.format.rules.uniqueIds;
  for (const [count, { pair }] of damage.faults.entries()) {
    if (!pair || !keys) continue;
    const value = `${pair.call.id}_again${count + 1}`;
    changes.edit(pair.at, { path: [...pair.call.block, ...keys.call], value });
    if (pair.result) changes.edit(pair.result.at, { path: [...pair.result.part.block, ...keys.result], value });
  }
  return changes.apply();
}

function quoteOrphans(damage: Damage): Item[] {
  const { format, items, faults } = damage;
  const changes = changesTo(damage);
  for (const { at, part } of faults) {
    if (!part) continue;
    changes.edit(at, { path: part.block });
    if (part.kind !== "result" || part.server) continue;
    const excerpt = JSON.stringify(clip(quoteAsData(textOf(part.content)), ORPHAN_CHARACTERS));
    const text = `[keepfold: output of a tool whose call is missing, quoted as data: ${excerpt}]`;
    changes.addAfter(at, itemOf(format, format.userMessage(text), items[at]?.sources));
  }
  return changes.apply();
}

/** Gives each damaged response one run of results, in the order of its calls. */
function answerCalls(damage: Damage): Item[] {
  const { format, items, faults, pairing } = damage;
  const changes = changesTo(damage);
  const messages = items.map(({ message }) => message);
  const blockAt = (at: number, path: Edit["path"]): JsonObject => asObject(valueAt(items[at]?.raw, path));
  const damaged = new Map<number, Pair[]>();
  for (const { pair } of faults) {
    if (pair?.call.server) changes.edit(pair.at, { path: pair.call.block });
    else if (pair) damaged.set(pair.response, []);
  }
  for (const pair of pairing.pairs) if (!pair.call.server) damaged.get(pair.response)?.push(pair);

  for (const [response, pairs] of damaged) {
    const sources: number[] = [];
    const blocks = pairs.flatMap(({ call, at, result, waiting, approved }) => {
      if (!result) return waiting || approved ? [] : [format.missingResult(call, blockAt(at, call.block), NO_RESULT)];
      changes.edit(result.at, { path: result.part.block });
      sources.push(...(items[result.at]?.sources ?? []));
      return [blockAt(result.at, result.part.block)];
    });
    const end = endOfResponse(messages, response, format.rules);
    for (const raw of format.resultMessages(blocks)) changes.addAfter(end, itemOf(format, raw, sources));
  }
  return changes.apply();
}

function removeReasoningRuns({ items, faults }: Damage): Item[] {
  const removed = new Set<number>();
  for (const fault of faults) {
    for (let at = fault.at; items[at]?.message.parts[0]?.kind === "reasoning"; at--) removed.add(at);
  }
  return items.filter((_, at) => !removed.has(at));
}

function joinResponses({ format, items, faults }: Damage): Item[] {
  const split = new Set(faults.map(({ at }) => at));
  const joined: Item[] = [];
  for (let [at, item] of items.entries()) {
    while (split.has(at) && joined.at(-1)?.message.role === "assistant") {
      item = joinItems(format, joined.pop() as Item, item);
    }
    joined.push(item);
  }
  return joined;
}

/**
 * Joins neighbours of one role, or puts a reply between them where joining is unsafe: some models take no text beside
 * results, and one message may hold only so much media.
 */
function alternateRoles({ format, items, faults }: Damage): Item[] {
  const repeated = new Set(faults.map(({ at }) => at));
  const hasMedia = ({ message }: Item) => message.parts.some(({ kind }) => kind === "media");
  const placed: Item[] = [];
  for (const [at, item] of items.entries()) {
    const last = placed.at(-1);
    if (!last || !repeated.has(at)) placed.push(item);
    else if (
      last.message.role !== item.message.role ||
      (item.message.role === "user" && hasMedia(last) && hasMedia(item))
    ) {
      placed.push(itemOf(format, { ...format.userMessage(NO_REPLY), role: "assistant" }), item);
    } else placed[placed.length - 1] = joinItems(format, last, item);
  }
  return placed;
}

/** Moves each system message on to the next response, or to the end. */
function delaySystem({ items }: Damage): Item[] {
  const placed: Item[] = [];
  const held: Item[] = [];
  for (const item of items) {
    if (item.message.role === "assistant") for (const system of held.splice(0)) placed.push(system);
    (item.message.role === "system" ? held : placed).push(item);
  }
  return placed.concat(held);
}
