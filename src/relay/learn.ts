import { isComparable, readingOf, withReading } from "../tokens/calibration.js";
import type { Lessons } from "./lessons.js";
import { type Learned, LIMITS_LAST } from "./limits.js";
import type { Notice } from "./notice.js";
import type { Ending, Ticket } from "./plan.js";

/** The largest prompt that a server has reported for a conversation, and whether it got there by growing. */
interface Peak {
  readonly tokens: number;
  readonly hasGrown: boolean;
}

const LEAST_WINDOW = 2000;

/** Takes from an answer what it shows of the provider's count and limits. */
export async function learn(lessons: Lessons, ticket: Ticket, ending: Ending): Promise<Notice[]> {
  const { sent, limitsKey, attempt, mayBeCut } = ticket;
  const { prompt } = ending.usage;
  const notices: Notice[] = [];
  let { learned } = ending;

  if (prompt && sent.size && isComparable(sent.size)) {
    const reading = readingOf(sent.size, prompt);
    const peakKey = `peak ${sent.keys[0]}`;
    const peak = mayBeCut ? await lessons.get<Peak>([peakKey]) : undefined;
    if (reading) {
      for (const key of sent.keys) await lessons.set(key, withReading(await lessons.get([key]), reading));
      if (mayBeCut && prompt > (peak?.tokens ?? 0))
        await lessons.set(peakKey, { tokens: prompt, hasGrown: Boolean(peak) });
    } else if (mayBeCut && prompt < sent.size.text) {
      // A count that grew with the conversation and then stopped, or fell to half, as Ollama's does, shows the window.
      const isCut =
        peak?.hasGrown && peak.tokens >= LEAST_WINDOW && prompt > peak.tokens * 0.45 && prompt < peak.tokens * 1.1;
      if (isCut) learned = { ...learned, window: peak.tokens };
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
