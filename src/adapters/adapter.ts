import { createCompactor } from "../compactor/create-compactor.js";
import { type CompactorOptions, checkOptions, type RequestOptions } from "../compactor/options.js";
import type { Fold } from "../fold/fold.js";
import type { Store } from "../recall/store.js";
import { Tickets } from "./tickets.js";

export type AdapterOptions = Omit<CompactorOptions, "format" | "canRecall" | "store"> & {
  /** Keeps the originals of what is folded, for the recall tool: see `openStore` in `keepfold/recall`. Default: none. */
  store?: Store | undefined;
  /** The name that a store files a history under, where the call itself gives none. Default: none. */
  conversation?: string | undefined;
};

/** One call of a model. */
export interface Turn<Body> {
  readonly request: Body;
  readonly fold: Fold | undefined;
  /** Calibrates on the size of the prompt, cached tokens included, as the provider reported it. */
  observe(promptTokens: number | undefined): void;
}

/** What the frameworks' adapters share: one compactor for all conversations, and the way back to each one's originals. */
export function createAdapter({ conversation, ...options }: AdapterOptions) {
  const standing = checkOptions("prepare", { conversation });
  const compactor = createCompactor(options);
  return {
    tickets: options.store && new Tickets(options.store),
    async prepare<Body extends object>(body: Body, own: RequestOptions): Promise<Turn<Body>> {
      const { request, fold } = await compactor.prepare(body, { ...standing, ...checkOptions("prepare", own) });
      return { request, fold, observe: (prompt_tokens) => compactor.observe({ usage: { prompt_tokens } }, request) };
    },
  };
}
