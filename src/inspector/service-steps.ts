import type { Format } from "../formats/format.js";
import { messagesOf, turnsAfter } from "../service/batch.js";
import type { Db } from "../store/database.js";
import { addKinds, type Kind, type Kinds } from "../tokens/kinds.js";
import { Meter } from "../tokens/meter.js";
import { profileOf } from "../tokens/model-profile.js";
import { Scale } from "../tokens/scale.js";
import type { FoldMark, Step } from "./data.js";

const PAGE = 200;
const CHARACTERS_PER_TOKEN = 4;

interface Turn {
  readonly at: number;
  /** Totals over the session, through this turn. */
  readonly messages: number;
  readonly tokens: number;
}

/** The session's turns, and the size of each message. A turn's tokens are on record, and are shared out by length. */
export async function measureRecord(db: Db, session: number, format: Format) {
  const scale = new Scale(
    new Meter(profileOf(undefined), (text) => text.length / CHARACTERS_PER_TOKEN),
    1,
    "estimated",
  );
  const turns: Turn[] = [];
  const sizes: Kinds[] = [];
  for (let after = 0; turns.length === after; after += PAGE) {
    for (const turn of await turnsAfter(db, session, after).limit(PAGE).execute()) {
      const rough = messagesOf(turn).map((raw) => addKinds({}, [format.read(raw)], scale));
      const share = (turn.tokens - (turns.at(-1)?.tokens ?? 0)) / (total(sum(rough)) || 1);
      for (const kinds of rough) sizes.push(map(kinds, (tokens) => tokens * share));
      turns.push({ at: turn.createdAt, messages: turn.end, tokens: turn.tokens });
    }
  }
  return { turns, sizes };
}

interface State {
  /** When each of the scope's folds was committed, oldest first. */
  readonly foldTimes: readonly number[];
  /** How many messages are out of the context now, and which of them are sent all the same. */
  readonly folded: number;
  readonly carried: readonly number[];
  /** The memory's tokens. */
  readonly note: number;
}

/**
 * A step for each turn, the last being the present. The service keeps only the newest memory, so an earlier fold is taken
 * to have reached the turn before the newest at its time, with a memory of today's size.
 */
export function stepsOf({ turns, sizes }: Awaited<ReturnType<typeof measureRecord>>, state: State) {
  const { foldTimes, folded, carried, note } = state;
  const steps: Step[] = [];
  const folds: FoldMark[] = [];
  const through = (step: number) => turns[step]?.messages ?? 0;
  let [from, passed] = [0, 0];
  let active: Kinds = {};
  for (const [step, turn] of turns.entries()) {
    const isLast = step === turns.length - 1;
    const before = passed;
    while (passed < foldTimes.length && (isLast || (foldTimes[passed] ?? 0) < turn.at)) passed++;
    const reach = isLast ? folded : passed > before ? Math.min(folded, through(step - 2)) : from;
    // A fold that took nothing from this session was another's in its scope.
    if (reach > from) for (const _ of foldTimes.slice(before, passed)) folds.push({ step });
    if (isLast) active = sum([...carried.map((number) => sizes[number] ?? {}), ...sizes.slice(folded)]);
    else if (reach > from) active = sum(sizes.slice(reach, turn.messages));
    else active = sum([active, ...sizes.slice(through(step - 1), turn.messages)]);
    from = reach;
    const kinds = { ...map(active, Math.round), note: isLast || passed > 0 ? note : 0 };
    steps.push({ at: turn.at, kinds, full: turn.tokens });
  }
  return { steps, folds };
}

const entriesOf = (kinds: Kinds) => Object.entries(kinds) as [Kind, number][];
const total = (kinds: Kinds) => Object.values(kinds).reduce((a, b) => a + b, 0);
const map = (kinds: Kinds, change: (tokens: number) => number): Kinds =>
  Object.fromEntries(entriesOf(kinds).map(([kind, tokens]) => [kind, change(tokens)]));

function sum(list: readonly Kinds[]): Kinds {
  const all: Kinds = {};
  for (const kinds of list) for (const [kind, tokens] of entriesOf(kinds)) all[kind] = (all[kind] ?? 0) + tokens;
  return all;
}
