import { head, tail } from "../../transcript/cut-text.js";
import { MOST, type Overview, type Place, type Preview, type Recorded, type Source } from "../data.js";
import { patternsOf } from "./highlight.js";

async function unpack<Value>(block: Element | undefined): Promise<Value> {
  if (!block) throw new Error("this file holds no such session");
  const binary = atob(block.textContent ?? "");
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** The data inside a self-contained page: the overview, then each session, whose id is its place. */
export function embeddedSource(blocks: readonly Element[]): Source {
  const overview = unpack<Overview>(blocks[0]);
  let open: { id: string; recorded: Promise<Recorded> } | undefined;
  function recordedAs(id: string) {
    if (open?.id !== id) open = { id, recorded: unpack(blocks[Number(id) || -1]) };
    return open.recorded;
  }
  async function at({ session, view: id }: Place) {
    const { views, messages } = await recordedAs(session);
    const view = views[id];
    if (!view) throw new Error("this file holds no such fold");
    return { view, messages };
  }

  return {
    async overview({ q }) {
      const all = await overview;
      const sessions = all.sessions.filter(({ title, detail }) =>
        `${title} ${detail}`.toLowerCase().includes(q.toLowerCase()),
      );
      return { ...all, sessions };
    },
    session: async ({ session }) => (await recordedAs(session)).session,
    view: async (place) => (await at(place)).view,
    async previews({ indexes, ...place }) {
      const { messages } = await at(place);
      return indexes.flatMap((index) => {
        const message = messages[index];
        return message ? { index, role: message.role, text: head(message.text, MOST.preview) } : [];
      });
    },
    async original({ index, offset, ...place }) {
      const whole = (await at(place)).messages[index]?.text ?? "";
      const text = head(whole.slice(offset), MOST.page);
      return { text, next: offset + text.length < whole.length ? offset + text.length : null };
    },
    async search({ q, ...place }) {
      const { view, messages } = await at(place);
      const patterns = patternsOf(q);
      const hits: Preview[] = [];
      const end = view.spans.reduce((sum, { count }) => sum + count, 0);
      for (let index = end - 1; index >= 0 && hits.length < MOST.hits; index--) {
        const { role = "", text = "" } = messages[index] ?? {};
        if (!patterns[0] || !patterns.every((pattern) => pattern.test(text))) continue;
        const found = text.search(patterns[0]);
        hits.push({ index, role, text: tail(text.slice(0, found), 80) + head(text.slice(found), MOST.preview) });
      }
      return hits;
    },
  };
}
