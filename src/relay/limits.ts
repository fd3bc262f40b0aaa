import type { Classified } from "../formats/classify-error.js";
import { budgetFor } from "../tokens/window.js";

/** Limits that a provider has shown by refusing a request. */
export interface Learned {
  readonly window?: number | undefined;
  /** In tokens as keepfold counts them, where no window explains the refusal. */
  readonly budget?: number | undefined;
  readonly maxBytes?: number | undefined;
  readonly maxImages?: number | undefined;
}

/** Limits change with a plan or a server's settings, and only a refusal would show that they still hold. */
export const LIMITS_LAST = 24 * 60 * 60 * 1000;

/** Long contexts cost more and are read less well, whatever the window. */
const MOST_BY_DEFAULT = 150_000;
export const UNKNOWN_MODEL_BUDGET = 100_000;

export interface Asked {
  readonly model: string | undefined;
  readonly maxOutput: number | undefined;
}

/** Some providers do not count the output limit against the window, so a large one takes half at most. */
const roomIn = (window: number, { model = "", maxOutput }: Asked) =>
  Math.max(budgetFor(model, window, maxOutput), Math.floor(window * 0.45));

export function budgetOf(
  asked: Asked,
  given: number | undefined,
  window: number | undefined,
  learned: Learned,
): number {
  const usual = given ?? (window ? Math.min(MOST_BY_DEFAULT, roomIn(window, asked)) : UNKNOWN_MODEL_BUDGET);
  return Math.min(usual, learned.window ? roomIn(learned.window, asked) : usual, learned.budget ?? usual);
}

export interface Attempt extends Asked {
  readonly tokens: number;
  readonly bytes: number;
  readonly images: number;
  /** The history holds something like a PDF, of which keepfold may see only a name. */
  readonly hasDocuments: boolean;
}

/** What a retry does differently. */
export interface Correction extends Learned {
  readonly dropsThinking?: boolean | undefined;
}

const STEP = 0.7;
/** Past this many images, Anthropic takes only smaller ones. */
const FEW_IMAGES = 20;
/** No window or limit on bodies is smaller, so a refusal of less has another cause. */
const LEAST_TOKENS = 1000;
const LEAST_BYTES = 100_000;

/** Undefined where no smaller request would help. */
export function correctionFor({ kind, limit }: Classified, attempt: Attempt): Correction | undefined {
  const { tokens, bytes, images } = attempt;
  if (kind === "stale-thinking") return { dropsThinking: true };
  if (kind === "media" && images > 1) return { maxImages: Math.min(FEW_IMAGES, Math.floor(images * STEP)) };
  if (tokens < LEAST_TOKENS) return undefined;
  if (kind === "bytes" && bytes > LEAST_BYTES) return { maxBytes: Math.floor(bytes * STEP) };
  if (kind !== "overflow") return undefined;
  const window = limit && limit >= LEAST_TOKENS ? { window: limit } : undefined;
  return window && roomIn(window.window, attempt) < tokens ? window : { ...window, budget: Math.floor(tokens * STEP) };
}

/** What a correction says of the model, and so of other requests. Undefined where this request alone may be the cause. */
export function lessonIn({ window, budget, maxBytes, maxImages }: Correction, attempt: Attempt): Learned | undefined {
  const limits = Object.entries({
    window,
    // Beside a stated window, it only makes up for what was not counted in this request.
    budget: window || attempt.hasDocuments ? undefined : budget,
    maxBytes,
    // Among a few, the trouble was one image's size.
    maxImages: maxImages && maxImages >= Math.floor(FEW_IMAGES * STEP) ? maxImages : undefined,
  }).filter(([, limit]) => limit);
  return limits.length > 0 ? Object.fromEntries(limits) : undefined;
}
