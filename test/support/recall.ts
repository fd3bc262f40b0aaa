import { expect, onTestFinished } from "vitest";
import type { Fold } from "../../src/index.js";
import { openStore, RECALL_TOOL, type Store } from "../../src/recall/index.js";
import { textOf } from "./checks.js";
import { prose, type Script, say, step, toRequest, user } from "./conversation.js";

export const options = { budget: 5000, tokenizer: "o200k" } as const;
export const tools = ["lookup", RECALL_TOOL];
export const body = (script: Script) => toRequest("anthropic", script, { tools });
export const lookup = (key: string, result: string) => step({ calls: [{ name: "lookup", args: { key }, result }] });
export const recalled = (result: string) => step({ calls: [{ name: RECALL_TOOL, args: { query: "needle" }, result }] });

/** Every message holds a word of its own, such as `ann7said`. */
export const work = (who: string, turns: number, from = 0): Script =>
  Array.from({ length: turns }, (_, turn) => [
    lookup(`${who}${from + turn}key`, `${prose(turn, 150)} ${who}${from + turn}found ${prose(turn + 1, 150)}`),
    say(`I chose ${who}${from + turn}said because it is cheaper.`),
    user(`Now do ${who}${from + turn}asked.`),
  ]).flat();
export const history = (who: string, turns = 30) => [user("Help me."), ...work(who, turns)];
export const referencesIn = (value: unknown) => [...new Set(textOf(value).match(/#\d+[a-z]{4}/g))];

export async function open(location: string): Promise<Store> {
  const store = await openStore(location);
  onTestFinished(() => store.close());
  return store;
}

/** Each reference in the note has to lead to the words that follow it. */
export async function expectTrueReferences(store: Store, fold: Fold | undefined) {
  const cited = [...(fold?.note ?? "").matchAll(/(#\d+[a-z]{4})[^#\n]*?\b([a-z]+\d+(?:key|said|asked))/g)];
  expect(cited.length).toBeGreaterThan(3);
  for (const [, ref = "", word] of cited) expect((await store.read(fold, ref)).text).toContain(word);
}
