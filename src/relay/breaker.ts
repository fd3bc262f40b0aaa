import { KeepfoldError } from "../error.js";

/** Gives up on a database that is silent, and after a failure leaves it alone for a while. */
export class Breaker {
  #failure: { readonly error: unknown; readonly until: number } | undefined;

  constructor(private readonly restMs: number) {}

  /** The failure that it is still resting from. */
  get failure(): unknown {
    return this.#failure && Date.now() < this.#failure.until ? this.#failure.error : undefined;
  }

  /** Work that is given up on is not stopped, and may yet succeed. */
  async run<Value>(patienceMs: number, work: () => Value | Promise<Value>): Promise<Value> {
    if (this.failure) throw this.failure;
    let timer: NodeJS.Timeout | undefined;
    const silence = new Promise<never>((_, reject) => {
      timer = setTimeout(() => reject(new KeepfoldError("UNAVAILABLE", "the database does not answer")), patienceMs);
    });
    try {
      return await Promise.race([work(), silence]);
    } catch (error) {
      this.#failure = { error, until: Date.now() + this.restMs };
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }
}
