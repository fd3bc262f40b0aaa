// A contender has a `name`, and `start({ budget, limit, keep, summarise })` gives one conversation with it:
//   convert(message)  a Chat Completions message as one of its own; not timed
//   store(added)      where the framework has stored new messages before it compacts; not timed
//   step(added)       takes the new messages and gives the context for the next model call; timed
//   read(context)     that context as Chat Completions messages; not timed
import { existsSync } from "node:fs";
import { createCompactor } from "../../dist/index.js";
import { tokenise } from "../support/tokens.mjs";

export const keepfold = {
  name: "keepfold",
  start({ budget }) {
    const { prepare } = createCompactor({ budget });
    const messages = [];
    return {
      convert: (message) => message,
      step(added) {
        messages.push(...added);
        return prepare({ model: "gpt-4.1", messages });
      },
      read: ({ request }) => request.messages,
    };
  },
};

/** What knowing a history's exact size costs anyone. */
export const counting = {
  name: "floor: tokenising the new messages",
  givesNoContext: true,
  start: () => ({ convert: (message) => message, step: (added) => tokenise(added) }),
};

const PEERS = { pi: "pi.mjs", LangChain: "langchain.mjs", Mastra: "mastra.mjs", "AI SDK": "ai-sdk.mjs" };

/** Every peer that loads, and for each that does not, its `name` and why it is `skipped`. */
export async function loadPeers() {
  // Some would otherwise be found among keepfold's own packages, in other versions.
  if (!existsSync(new URL("node_modules", import.meta.url)))
    return [{ name: "all peers", skipped: "run `npm ci --prefix bench/peers`" }];
  const peers = [];
  for (const [name, file] of Object.entries(PEERS)) {
    try {
      peers.push(...(await import(`./${file}`)).default);
    } catch (error) {
      peers.push({ name, skipped: `on Node ${process.version}, ${error.message.split("\n")[0]}` });
    }
  }
  return peers;
}
