export type Env = Readonly<Record<string, string | undefined>>;

/** A client as the user would have started it. */
export interface Launch {
  readonly args: readonly string[];
  readonly env: Env;
  readonly cwd: string;
  readonly home: string;
  /** A file's text, or undefined where there is no such file. */
  read(file: string): Promise<string | undefined>;
  /** Runs the client with other arguments, for what only it can say. */
  ask(args: readonly string[]): Promise<{ readonly stdout: string; readonly stderr: string }>;
}

export interface Wiring {
  /** The proxy's URL, which stands for the whole base URL. */
  readonly url: string;
  /** How to start the MCP server, unless that is turned off. */
  readonly mcp: { readonly command: string; readonly args: readonly string[] } | undefined;
  /** Writes a private file that lasts as long as the run, and gives its path. */
  write(name: string, text: string): Promise<string>;
}

/** Why a client's base URL cannot be told. */
export interface Doubt {
  readonly doubt: string;
}

/** Where a client would send its requests, and how to have it send them elsewhere. */
export interface Route {
  readonly baseUrl: string | Doubt;
  /** What this client expects a base URL to end in, for an `--upstream` that has no path. */
  readonly versionPath?: string | undefined;
  /** All of its arguments, and the variables to add. */
  point(wiring: Wiring): Promise<{ readonly args: readonly string[]; readonly env?: Env }>;
}

/** Reads a client's configuration, and changes none of it. Throws where no `--upstream` would help. */
export type Client = (launch: Launch) => Promise<Route>;
