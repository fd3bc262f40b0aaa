import { supersededSystem } from "../plan/system.js";
import type { Db } from "../store/database.js";
import type { Batch, Numbered } from "./batch.js";

/** Some clients add a system message to every turn, and a context that carried them all would outgrow any budget. */
const CARRIED = { first: 4, last: 8 };

export async function carriedBy(db: Db, session: number): Promise<Numbered[]> {
  const marks = await db.selectFrom("marks").select("carried").where("session", "=", session).executeTakeFirst();
  return JSON.parse(marks?.carried ?? "[]");
}

/** Parts a batch into the system messages that go on to the model exactly, and what is folded. */
export function splitCarried({ format, messages }: Batch, earlier: readonly Numbered[]) {
  const all = [...earlier, ...messages].map(({ number, raw }) => ({ number, raw, message: format.read(raw) }));
  const superseded = supersededSystem(all.map(({ message }) => message));
  const current = all.filter((_, at) => !superseded.has(at));
  const system = current.filter(({ message }) => message.role === "system");
  const texts = system.filter(({ message }) => message.parts.every(({ kind }) => kind === "text"));
  const surplus = new Set(texts.slice(CARRIED.first, -CARRIED.last));
  return {
    carried: system.filter((each) => !surplus.has(each)).map(({ number, raw }): Numbered => ({ number, raw })),
    folded: current.filter(
      (each): boolean => each.message.role !== "system" || surplus.has(each),
    ) as readonly Numbered[],
  };
}
