import { isComparable, readingOf, withReading } from "../tokens/calibration.js";
import type { Lessons } from "./lessons.js";
import { type Learned, LIMITS_LAST } from "./limits.js";
import type { Notice } from "./notice.js";
import type { Ending, Ticket } from "./plan.js";

/** The largest prompt that a server has reported for a conversation, and whether it got there by growing. */
interface Peak {
  readonly tokens: number;
  /** What keepfold counted in it. */
  readonly text: number;
  readonly hasGrown: boolean;
}

const LEAST_WINDOW = 2000;

/** The count grew with the conversation, and then, for a longer prompt, stopped or fell to half, as Ollama's does. */
const showsWindow = ({ tokens, text, hasGrown }: Peak, prompt: number, sent: number): boolean =>
  hasGrown && tokens >= LEAST_WINDOW && sent > text && prompt <= tokens && prompt > tokens * 0.45;

/** Takes from an answer what it shows of the provider's count and limits. */
export async function learn(lessons: Lessons, ticket: Ticket, ending: Ending): Promise<Notice[]> {
  const { sent, limitsKey, attempt, mayBeCut } = ticket;
  const { prompt, isSum } = ending.usage;
  const notices: Notice[] = [];
  let { learned } = ending;

  if (prompt && !isSum && sent.size && isComparable(sent.size)) {
    const reading = readingOf(sent.size, prompt);
    const peakKey = `peak ${sent.keys[0]}`;
    const peak = mayBeCut ? await lessons.get<Peak>([peakKey]) : undefined;
    if (reading) {
      for (const key of sent.keys) await lessons.set(key, withReading(await lessons.get([key]), reading));
      if (mayBeCut && prompt > (peak?.tokens ?? 0))
        await lessons.set(peakKey, { tokens: prompt, text: sent.size.text, hasGrown: Boolean(peak) });
    } else if (mayBeCut && prompt < sent.size.text) {
      if (peak && showsWindow(peak, prompt, sent.size.text)) learned = { ...learned, window: peak.tokens };
      const message = `${attempt.model} reports far fewer tokens than it was sent: it may be cutting prompts short`;
      notices.push({ level: "warn", message, once: true });
    }
  }
  // A retry that passed has cost the client nothing, and one refusal may have been a gateway's bad moment.
  if (learned?.budget && !ending.error && !(await lessons.get([`refused ${limitsKey}`], LIMITS_LAST))) {
    await lessons.set(`refused ${limitsKey}`, true);
    return notices;
  }
  if (learned) {
    await lessons.set(limitsKey, { ...(await lessons.get<Learned>([limitsKey], LIMITS_LAST)), ...learned });
    notices.push({ level: "info", message: "learned a limit", fields: { model: attempt.model, ...learned } });
  }
  return notices;
}
