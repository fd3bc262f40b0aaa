import type { Command, Option } from "commander";
import { flag, parseCount } from "./flags.js";

const DESCRIPTION = "Search and read the originals of what was folded or shortened.";
const EXAMPLES = `
Examples:
  keepfold recall search retry limit --db keepfold.db
  keepfold recall read 12kqzd --fold fold.json
  keepfold recall search invoice --session chat-1 --tenant acme`;

const sourceFlags = (): Option[] => [
  flag("--fold <file>", "what the fold in this file removed").conflicts(["history", "conversation", "session"]),
  flag("--history <id>", "one history out of `recall list`").conflicts(["conversation", "session"]),
  flag("--conversation <name>", "all that was stored under this name").conflicts("session"),
  flag("--session <id>", "a session of the service"),
  flag("--tenant <name>", "that session's tenant").default("default"),
];

export function addRecallCommand(program: Command): void {
  const recall = program.command("recall").description(DESCRIPTION).addHelpText("after", EXAMPLES);
  const command = (name: string, summary: string, options: Option[]) => {
    const created = recall.command(name).description(summary);
    const db = flag("--db <path|url>", "an SQLite file or a postgres:// URL").default("keepfold.db");
    for (const option of [db, ...options, flag("--json", "print JSON")]) created.addOption(option);
    return created;
  };

  const limit = flag("--limit <count>", "the most messages to show (default: 10)").argParser(parseCount);
  command("search <words...>", "Find the messages that hold all of these words.", [...sourceFlags(), limit]).action(
    async (words, flags) => (await import("./recall.js")).runSearch(words.join(" "), flags),
  );
  const offset = flag("--offset <characters>", "where in the message to start").argParser(parseCount);
  command("read <reference>", "Print a page of one message.", [...sourceFlags(), offset]).action(async (ref, flags) =>
    (await import("./recall.js")).runRead(ref, flags),
  );
  command("list", "List the histories that the library or `compact --db` stored.", []).action(async (flags) =>
    (await import("./recall.js")).runList(flags),
  );
}
