import { isComparable, type Reading, readingOf, withReading } from "../tokens/calibration.js";
import type { Lessons } from "./lessons.js";
import { type Learned, LIMITS_LAST } from "./limits.js";
import type { Notice } from "./notice.js";
import type { Ending, Ticket } from "./plan.js";

/** Takes from an answer what it shows of the provider's count and limits. */
export async function learn(lessons: Lessons, ticket: Ticket, ending: Ending): Promise<Notice[]> {
  const { sent, limitsKey, attempt } = ticket;
  const { prompt } = ending.usage;
  const notices: Notice[] = [];
  let { learned } = ending;

  if (prompt && sent.size && isComparable(sent.size)) {
    const reading = readingOf(sent.size, prompt);
    const isLow = !reading && prompt < sent.size.text && ticket.mayBeCut;
    if (reading) {
      for (const key of sent.keys) await lessons.set(key, withReading(await lessons.get([key]), reading));
    } else if (isLow) {
      const window = servedWindow(await lessons.get([sent.keys[0]]), prompt);
      if (window) learned = { ...learned, window };
      const message = `${attempt.model} reports far fewer tokens than it was sent: it may be cutting prompts short`;
      notices.push({ level: "warn", message, once: true });
    }
  }
  if (learned) {
    await lessons.set(limitsKey, { ...(await lessons.get<Learned>([limitsKey], LIMITS_LAST)), ...learned });
    notices.push({ level: "info", message: "learned a limit", fields: { model: attempt.model, ...learned } });
  }
  return notices;
}

const LEAST_WINDOW = 2000;

/**
 * A server that reported this conversation truly while it grew, and now reports no more for much more, has cut it.
 * Ollama keeps its whole window or half of it.
 */
function servedWindow(readings: readonly Reading[] | undefined, prompt: number): number | undefined {
  const sizes = readings?.map(({ text, ratio }) => Math.round(text * ratio)) ?? [];
  const largest = Math.max(prompt, ...sizes);
  const hasGrown = largest > Math.min(...sizes) * 1.1 || sizes.length > 3;
  return hasGrown && largest >= LEAST_WINDOW && prompt >= largest * 0.45 ? largest : undefined;
}
