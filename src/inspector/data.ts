import type { MessageFate } from "../fold/report.js";
import type { Run } from "../service/api.js";
import type { Kinds } from "../tokens/kinds.js";

// All that the page knows. Times are milliseconds since 1970.

/** Files, the proxy and the service each answer these. A `view` is a fold's id, or `NOW`. */
export interface Source {
  /** `q` narrows the sessions to those whose title or detail holds it. */
  overview(ask: { q: string }): Promise<Overview>;
  session(ask: { session: string }): Promise<Session>;
  view(ask: Place): Promise<View>;
  /** Leaves out the messages whose text is not held. */
  previews(ask: Place & { indexes: readonly number[] }): Promise<Preview[]>;
  original(ask: Place & { index: number; offset: number }): Promise<Original>;
  search(ask: Place & { q: string }): Promise<Preview[]>;
  /** Tries the session's failed run again. */
  retry?(ask: { session: string }): Promise<void>;
}

export interface Place {
  readonly session: string;
  readonly view: string;
}

export const NOW = "now";
export const MOST = { sessions: 200, previews: 200, hits: 200, preview: 240, page: 50_000 };

export interface Overview {
  readonly origin: "files" | "proxy" | "service";
  /** The proxy's newest first, and the service's failing first. */
  readonly sessions: readonly Listing[];
  readonly hasMore: boolean;
  readonly comparison?: Comparison | undefined;
}

/** It changes whenever its session does, which is how the page knows to read that again. */
export interface Listing {
  readonly id: string;
  readonly title: string;
  readonly detail: string;
  readonly messages: number;
  readonly at?: number | undefined;
  readonly isFailing?: boolean | undefined;
  /** Changes with what the other fields do not show. */
  readonly revision?: string | undefined;
}

/** Replay's verdict on all of its files. */
export interface Comparison {
  readonly advice: readonly string[];
  readonly columns: readonly string[];
  readonly rows: readonly { readonly cells: readonly string[]; readonly isAdvised: boolean }[];
  readonly remarks: readonly string[];
  readonly limits: readonly string[];
}

export interface Session {
  readonly title: string;
  readonly facts: readonly string[];
  /** What one step stands for. */
  readonly unit: "request" | "turn";
  readonly steps: readonly Step[];
  /** How the sizes were arrived at. */
  readonly basis: string;
  readonly folds: readonly FoldMark[];
  /** Or why there is none. */
  readonly cost: Cost | string;
  readonly runs?: readonly Run[] | undefined;
}

export interface Step {
  readonly at?: number | undefined;
  /** What was sent. */
  readonly kinds: Kinds;
  /** What would have been, with no fold. */
  readonly full: number;
  readonly budget?: number | undefined;
  /** The provider's count of what was sent. */
  readonly reported?: number | undefined;
  readonly failure?: string | undefined;
}

export interface FoldMark {
  /** The first step that it applied to, from 0. */
  readonly step: number;
  /** Absent where the fold itself is no longer held. */
  readonly view?: string | undefined;
}

export type Item = "input" | "cacheRead" | "cacheWrite" | "output" | "summarizer";
export type Bill = Partial<Record<Item, { readonly tokens: number; readonly amount: number }>>;

export interface Cost {
  /** Relative amounts are in millions of uncached input tokens. */
  readonly unit: "usd" | "relative";
  /** Whose token counts `folded` is priced from. `full` is always an estimate, since it never happened. */
  readonly usage: "reported" | "partly reported" | "estimated";
  readonly folded: Bill;
  readonly full: Bill;
  /** Requests that would not fit the model's window without folds. They cost the same in both bills. */
  readonly overflows: number;
  readonly assumptions: readonly string[];
}

export type Fate = MessageFate["fate"] | "cleared";

/** Neighbouring messages that share a fate. */
export interface Span {
  readonly from: number;
  readonly count: number;
  readonly fate: Fate;
  readonly reason: string;
}

export interface View {
  readonly note: string;
  readonly spans: readonly Span[];
  readonly remarks: readonly string[];
  /** Why some messages have no text. */
  readonly absence?: string | undefined;
}

export interface Preview {
  readonly index: number;
  readonly role: string;
  readonly text: string;
}

export interface Original {
  readonly text: string;
  /** The offset of the following page. */
  readonly next: number | null;
}

/** All of one session, as a self-contained page holds it. */
export interface Recorded {
  readonly session: Session;
  readonly views: Readonly<Record<string, View>>;
  readonly messages: readonly Omit<Preview, "index">[];
}
