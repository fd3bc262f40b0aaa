/**
 * Carries small JSON messages to workers. It may lose or repeat one: runs live in the database, which is what makes
 * each happen exactly once.
 */
export interface Queue {
  send(body: unknown): Promise<void>;
  /** Hands messages to `handle`, at most `concurrency` at a time. One is removed when its handler settles, either way. */
  consume(handle: (body: unknown) => Promise<void>, options: ConsumeOptions): Promise<Consumer>;
  close(): Promise<void>;
}

export interface ConsumeOptions {
  readonly concurrency: number;
}

export interface Consumer {
  /** Takes no more messages, and resolves when the handlers in progress have settled. */
  stop(): Promise<void>;
}
