import type { Queue } from "../queue/queue.js";
import type { SummarizerOptions, SummaryModel } from "../summary/summarizer.js";
import type { MemoryCompactor } from "./compactor.js";

/** Something that happened, for logs and metrics. It never holds the content of a message. */
export type ServiceEvent =
  | { readonly name: "turn.appended"; readonly tokens: number }
  | { readonly name: "run.queued"; readonly runId: string; readonly resent: boolean }
  | {
      readonly name: "run.ended";
      readonly runId: string;
      /** `lost`: its lease ran out, and it is now another worker's. */
      readonly status: "succeeded" | "failed" | "superseded" | "lost";
      readonly attempt: number;
      readonly ms: number;
      /** Why it failed, as a code. The run's diagnostic says more. */
      readonly reason?: string | undefined;
    }
  | { readonly name: "session.erased"; readonly byRetention: boolean }
  /** Background work failed, and will be made up for. */
  | {
      readonly name: "error";
      readonly during: "trigger" | "sweep" | "run" | "queue" | "index";
      readonly message: string;
    };

export interface Settings {
  /** A fold is due at this many active turns in a session. Default: 20. */
  readonly minTurns: number;
  /** Or at this many tokens in them. Default: 2000. */
  readonly minTokens: number;
  /** The most tokens in a memory. Default: 1200. */
  readonly capTokens: number;
  /** The registry's key for the compactor of new runs. Default: `"default"`, the engine's own. */
  readonly compactor: string;
  /** How long a silent worker keeps a run, and how long a message may take before it is sent again. Default: 30 s. */
  readonly leaseMs: number;
  /** The wait after a run's first failure. It doubles each time, up to 256 times this. Default: 2 s. */
  readonly retryMs: number;
  /** How long a compactor may take. Default: 5 minutes. */
  readonly timeoutMs: number;
  /** The agent has a recall tool, so memories carry references. Default: false. */
  readonly canRecall: boolean;
  /** Sessions with no turn for this long are erased. Default: never. */
  readonly retentionDays: number;
}

export type ServiceOptions = { readonly [Key in keyof Settings]?: Settings[Key] | undefined } & {
  /** The path of an SQLite file, or a `postgres://` URL. */
  readonly db: string;
  /** The URL of an SQS queue, or a queue of your own. Default: graphile-worker on PostgreSQL, a table on SQLite. */
  readonly queue?: string | Queue | undefined;
  /** The registry: functions, or URLs that speak the judge's protocol. An entry `default` replaces the engine's. */
  readonly compactors?:
    | Readonly<Record<string, MemoryCompactor | { url: string; token?: string | undefined }>>
    | undefined;
  /** A model for the engine's compactor. */
  readonly summarizer?: SummaryModel | SummarizerOptions | undefined;
  /** Default: errors go to standard error. */
  readonly onEvent?: ((event: ServiceEvent) => void) | undefined;
};
