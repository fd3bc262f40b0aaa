import { KeepfoldError } from "../error.js";
import { parseFold } from "../fold/parse-fold.js";
import type { Source } from "../recall/source.js";
import { openStore, type Store } from "../recall/store.js";
import { describeLocation, isPostgresUrl } from "../store/database.js";
import { tryParse } from "../transcript/json.js";
import { readText, statOf } from "./files.js";

export interface SourceFlags {
  readonly db: string;
  readonly fold?: string;
  readonly history?: string;
  readonly conversation?: string;
  readonly session?: string;
  readonly tenant: string;
}

type Located = { readonly ref: string | number; readonly role: string };

/** One conversation's originals, in a library's store or in the service. */
export interface Shelf {
  search(q: string, limit?: number): Promise<(Located & { snippet: string; offset?: number })[]>;
  read(ref: string, offset?: number): Promise<Located & { text: string; next: number | null }>;
}

export async function withStore<Value>(db: string, work: (store: Store) => Promise<Value>): Promise<Value> {
  const store = await openStore(await existing(db));
  return work(store).finally(() => store.close());
}

export async function withShelf<Value>(flags: SourceFlags, work: (shelf: Shelf) => Promise<Value>): Promise<Value> {
  const { db, session, tenant } = flags;
  if (session === undefined) {
    return withStore(db, async (store) => {
      const source = await sourceOf(store, flags);
      return work({
        search: (q, limit) => store.search(source, q, { limit }),
        read: (ref, offset) => store.read(source, ref, { offset }),
      });
    });
  }
  const service = await (await import("../service/index.js")).createService({ db: await existing(db) });
  try {
    const api = service.tenant(tenant);
    return await work({
      search: async (q, limit) => (await api.search(session, { q, limit })).hits,
      read: (ref, offset) => api.read(session, numberIn(ref), { offset }),
    });
  } finally {
    await service.close();
  }
}

function numberIn(reference: string): number {
  if (/^#?\d{1,15}$/.test(reference)) return Number(reference.replace("#", ""));
  throw new KeepfoldError("INVALID_OPTION", "a reference in a session is a number, such as 12");
}

async function sourceOf(store: Store, { fold, history, conversation }: SourceFlags): Promise<Source> {
  if (fold !== undefined) {
    const saved = tryParse(await readText(fold));
    parseFold(saved);
    return saved as Source;
  }
  const [first, ...others] = (await store.list()).filter(
    (each) => (history ?? each.id) === each.id && (conversation ?? each.conversation) === each.conversation,
  );
  if (!first) {
    throw new KeepfoldError("NOT_FOUND", "no such history is stored: see `keepfold recall list`, or give --session");
  }
  if (conversation !== undefined) return { conversation };
  if (others.length === 0) return { id: first.id };
  const choose = "choose with --fold, --conversation or --history (see `keepfold recall list`)";
  throw new KeepfoldError("INVALID_OPTION", `${others.length + 1} histories are stored: ${choose}`);
}

/** Opening a mistyped location would create a database there, or add tables to someone else's. */
export async function existing(location: string): Promise<string> {
  if (await (isPostgresUrl(location) ? isOurServer(location) : isOurFile(location))) return location;
  const where = describeLocation(location);
  throw new KeepfoldError("NOT_FOUND", `there is no keepfold database at ${where}; name it with --db`);
}

async function isOurFile(path: string): Promise<boolean> {
  if (!(await statOf(path))?.isFile()) return false;
  const file = new (await import("better-sqlite3")).default(path, { fileMustExist: true, timeout: 10_000 });
  try {
    return file.prepare("select 1 from sqlite_master where name = 'keepfold_schema'").get() !== undefined;
  } finally {
    file.close();
  }
}

async function isOurServer(url: string): Promise<boolean> {
  const { db, close } = (await import("../store/postgres.js")).connect(url);
  const tables = await db.introspection.getTables().finally(close);
  return tables.some(({ name }) => name === "keepfold_schema");
}
