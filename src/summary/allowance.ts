import type { Classified } from "../formats/classify-error.js";
import { budgetFor } from "../tokens/window.js";
import type { Model } from "./model.js";

/** Text is counted with the agent's tokenizer, and the summary model's may need more. */
const TOKENIZER_MARGIN = 0.8;
const MOST_SHRINKS = 5;

/** How one call shares out the summary model's window. It only ever shrinks. */
export class Allowance {
  #mostOutput = Number.POSITIVE_INFINITY;
  #shrinks = 0;

  constructor(
    private readonly model: Model,
    private window: number,
    private readonly wanted: number,
  ) {}

  /** The summary is read back with the next chunk, so a small window can only carry a small one. */
  get cap(): number {
    return Math.floor(Math.min(this.wanted, this.window / 6, this.#mostOutput));
  }

  get output(): number {
    return Math.floor(Math.min(this.model.outputFor(this.cap), this.window / 4, this.#mostOutput));
  }

  get input(): number {
    return Math.floor(budgetFor(this.model.name, this.window, this.output) * TOKENIZER_MARGIN);
  }

  /** Makes the next call smaller than one of `sent` tokens that was refused. False where that cannot help. */
  shrink({ kind, limit }: Classified, sent: number): boolean {
    if (++this.#shrinks > MOST_SHRINKS) return false;
    if (kind === "output-limit") this.#mostOutput = Math.ceil(this.output / 2);
    else if (limit && limit < this.window) this.window = limit;
    else this.window = Math.min(this.window, sent / TOKENIZER_MARGIN + this.output) * 0.6;
    return true;
  }
}
