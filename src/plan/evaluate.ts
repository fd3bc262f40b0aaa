import type { Limits } from "../tokens/model-profile.js";
import type { MediaPart, Message, Part } from "../transcript/message.js";
import { longestSide } from "./media.js";

/** Which limit besides tokens these messages break, in words, if any. */
export function brokenLimit(messages: readonly Message[], bytes: number, limits: Limits): string | undefined {
  if (bytes > limits.maxBytes) return `${bytes} bytes are over the limit of ${limits.maxBytes}`;
  const images: MediaPart[] = [];
  const collect = (parts: readonly Part[]) => {
    for (const part of parts) {
      if (part.kind === "result") collect(part.content);
      else if (part.kind === "media" && part.medium === "image") images.push(part);
    }
  };
  for (const { parts } of messages) collect(parts);
  if (images.length > limits.maxImages) return `${images.length} images are over the limit of ${limits.maxImages}`;
  const side = limits.maxImageSide(images.length);
  if (images.some((image) => longestSide(image) > side)) return `an image is over the limit of ${side} pixels a side`;
  const heavy = images.some((image) => image.bytes > limits.maxImageBytes);
  return heavy ? `an image is over the limit of ${limits.maxImageBytes} bytes` : undefined;
}

/** The size past which a fold is due. Where the fixed part nearly fills the threshold, the history still gets room. */
export function triggerOf(threshold: number, budget: number, fixed: number): number {
  const tokens = threshold <= 1 ? threshold * budget : threshold;
  return Math.floor(Math.min(budget, Math.max(tokens, fixed + Math.max(tokens, fixed) / 4)));
}
