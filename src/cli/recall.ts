import { restoreLongNumbers } from "../transcript/long-numbers.js";
import { type SourceFlags, withShelf, withStore } from "./recall-source.js";
import { plural, printable, table } from "./terminal.js";

type Flags = SourceFlags & { readonly json?: boolean; readonly limit?: number; readonly offset?: number };

const print = (text: string) => void process.stdout.write(`${restoreLongNumbers(text)}\n`);
const printJson = (value: unknown) => print(JSON.stringify(value, null, 2));
/** Without its #, with which a shell would take it for a comment. */
const bare = (ref: string | number) => String(ref).replace("#", "");

export async function runSearch(query: string, flags: Flags): Promise<void> {
  const hits = await withShelf(flags, (shelf) => shelf.search(query, flags.limit));
  if (flags.json) return printJson({ hits });
  const lines = hits.map(({ ref, role, offset, snippet }) => {
    return `${bare(ref)}  ${role}${offset ? `, --offset ${offset}` : ""}\n  ${printable(snippet)}`;
  });
  print(lines.join("\n") || "No message holds all of those words.");
}

export async function runRead(reference: string, flags: Flags): Promise<void> {
  const page = await withShelf(flags, (shelf) => shelf.read(reference, flags.offset));
  if (flags.json) return printJson(page);
  print(page.text.replace(/[^\n\t]+/g, printable));
  if (page.next !== null) process.stderr.write(`There is more: add --offset ${page.next}\n`);
}

export async function runList({ db, json }: Flags): Promise<void> {
  const histories = await withStore(db, (store) => store.list());
  if (json) return printJson({ histories });
  const rows = histories.map((each) => [
    each.id,
    plural(each.messages, "message"),
    each.updatedAt,
    each.conversation ?? "",
  ]);
  print(
    table(rows).join("\n") ||
      "No histories are stored. For a session of the service, give --session to search or read.",
  );
}
