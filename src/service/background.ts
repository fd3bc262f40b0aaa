import { setImmediate } from "node:timers/promises";
import { messageOf } from "../error.js";
import type { ServiceEvent } from "./options.js";

type During = Extract<ServiceEvent, { name: "error" }>["during"];

/** Runs work that no caller waits for. Its errors are reported and go no further. */
export class Background {
  readonly #running = new Map<string, Promise<void>>();
  readonly #wanted = new Set<string>();

  constructor(private readonly emit: (event: ServiceEvent) => void) {}

  readonly report = (during: During) => (error: unknown) =>
    this.emit({ name: "error", during, message: messageOf(error) });

  /** Runs `work` soon. However often one subject is asked for meanwhile, it then runs just once more. */
  start(during: During, subject: string | number, work: () => Promise<unknown>): void {
    const key = `${during} ${subject}`;
    this.#wanted.add(key);
    if (this.#running.has(key)) return;
    const loop = async () => {
      do {
        await setImmediate();
        this.#wanted.delete(key);
        await work().catch(this.report(during));
      } while (this.#wanted.has(key));
      this.#running.delete(key);
    };
    this.#running.set(key, loop());
  }

  async idle(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running.values());
  }
}
