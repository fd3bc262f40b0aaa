import { bar, number } from "./terminal.js";

const CLEAR_LINE = "\r\x1b[K";
const REDRAW_MS = 100;

/** One line that redraws itself. A file or a pipe gets nothing. */
export function progressBar(stream: { readonly isTTY?: boolean; write(text: string): unknown }) {
  let drawnAt: number | undefined;
  return {
    show(stage: string, done: number, total: number): void {
      if (!stream.isTTY || (drawnAt !== undefined && performance.now() - drawnAt < REDRAW_MS)) return;
      drawnAt = performance.now();
      stream.write(`${CLEAR_LINE}${stage.padEnd(9)} ${bar(done / total)} ${number(done)}/${number(total)}`);
    },
    clear(): void {
      if (drawnAt !== undefined) stream.write(CLEAR_LINE);
    },
  };
}
