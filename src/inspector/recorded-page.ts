import { gzipSync } from "node:zlib";
import type { Session as Replayed } from "../replay/session.js";
import type { Comparison, Listing, Overview } from "./data.js";
import { standalonePage } from "./html.js";
import { recordSession, type Settings } from "./record-session.js";

const pack = (value: object) => gzipSync(JSON.stringify(value));

/** One file that holds the page and the sessions, each packed apart so that the page opens only the one in view. */
export async function recordedPage(
  sessions: readonly (readonly [Replayed, Settings])[],
  comparison?: Comparison,
): Promise<string> {
  const listings: Listing[] = [];
  const blocks: Buffer[] = [];
  for (const [replayed, settings] of sessions) {
    const recorded = await recordSession(replayed, settings);
    const detail = replayed.model ?? replayed.transcript.format.name;
    const id = `${blocks.push(pack(recorded))}`;
    listings.push({ id, title: replayed.name, detail, messages: recorded.messages.length });
  }
  const overview: Overview = { origin: "files", sessions: listings, hasMore: false, comparison };
  return standalonePage([pack(overview), ...blocks]);
}
