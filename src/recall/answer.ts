import { KeepfoldError } from "../error.js";
import { asNumber, asObject, asString, tryParse } from "../transcript/json.js";
import type { Reader, RecallPage } from "./reader.js";
import { ANSWER_MARK } from "./render.js";
import { DEFAULT_HITS } from "./search.js";

const USAGE = "Give `query` to search, or `ref` (as in #12abcd) to read a message.";
const NO_SUCH_REFERENCE =
  "No message of this conversation is stored under that reference. This is final: do not ask for it again. " +
  "Search with `query`, or go on without it.";
const NO_MATCH =
  "No stored message holds all of those words, and asking again will not change that. " +
  "Only what has left your context is stored. Try fewer or other words, or go on without it.";
const HIT_LENGTH = 350;
/** What a message's heading takes of a page. */
const HEADING_LENGTH = 40;

/** The text of the tool's result. What the model got wrong is told to the model, and not thrown. `caveat` leads a miss. */
export async function answer(reader: Reader, input: unknown, length: number, caveat = ""): Promise<string> {
  const { query, ref, offset } = asObject(typeof input === "string" ? tryParse(input) : input);
  const start = Math.max(0, Math.floor(asNumber(Number(offset)) ?? 0));
  if (asString(ref).trim()) {
    return `${ANSWER_MARK} ${(await read(reader, asString(ref), start, length)) ?? caveat + NO_SUCH_REFERENCE}`;
  }
  if (!asString(query).trim()) return `${ANSWER_MARK} ${USAGE}`;
  return `${ANSWER_MARK} ${(await search(reader, asString(query), length)) ?? caveat + NO_MATCH}`;
}

async function search(reader: Reader, query: string, length: number): Promise<string | undefined> {
  const hits = await reader.search(query, Math.max(1, Math.min(DEFAULT_HITS, Math.floor(length / HIT_LENGTH))));
  if (hits.length === 0) return undefined;
  const lines = hits.map(({ ref, role, offset, snippet }) => {
    return `${ref} (${role}${offset > 0 ? `, offset ${offset}` : ""}): ${snippet}`;
  });
  return ["Matches in the earlier conversation. Read one by its `ref` and `offset`.", ...lines].join("\n");
}

/** A call is of little use without its results, so they follow as far as the page has room. */
async function read(reader: Reader, ref: string, offset: number, length: number): Promise<string | undefined> {
  const pageAt = (at: string, from: number, room: number) =>
    reader.read(at, { offset: from, length: room }).catch((error: unknown) => {
      if (error instanceof KeepfoldError && error.code === "NOT_FOUND") return undefined;
      throw error;
    });
  let page = await pageAt(ref, offset, length);
  if (!page) return undefined;
  const lines = ["From the earlier conversation."];
  for (let room = length; ; ) {
    lines.push(`--- ${page.ref} (${page.role}) ---`, page.text);
    room -= page.text.length + HEADING_LENGTH;
    const goesOn: boolean = page.next === null && room > HEADING_LENGTH;
    const after: RecallPage | undefined = goesOn && page.following ? await pageAt(page.following, 0, room) : undefined;
    const isSameStep = after?.role === "tool" || (after?.role === "assistant" && page.role === "assistant");
    if (!after || !isSameStep) return [...lines, `--- ${wayOn(page)} ---`].join("\n");
    page = after;
  }
}

function wayOn({ ref, next, following }: RecallPage): string {
  if (next !== null) return `more: ref ${ref}, offset ${next}`;
  return following ? `end; the next message is ${following}` : "end";
}
