import type { CompactorOptions } from "../compactor/options.js";

/** What the proxy's threads are started with. It is plain data, so a summarizer is given by its name. */
export interface Settings {
  readonly options: CompactorOptions;
  /** An SQLite file or a `postgres://` URL. A dry run has none. */
  readonly db: string | undefined;
  readonly originals: boolean;
  readonly retentionDays: number;
  readonly maxBody: number;
  /** For the inspector. */
  readonly token: string;
  /** Stored with each exchange. */
  readonly run: string | undefined;
}

/** The proxy's folds and originals are stored under this name, apart from whatever else shares the database. */
export const CONVERSATION = "keepfold proxy";
