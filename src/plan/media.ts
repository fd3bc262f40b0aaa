import type { Limits } from "../tokens/model-profile.js";
import { allParts, type MediaPart, type Message, means } from "../transcript/message.js";
import type { Cut } from "./shorten.js";

export const longestSide = ({ size }: MediaPart): number => Math.max(size?.width ?? 0, size?.height ?? 0);

export interface MediaPlan {
  /** Oldest first. */
  readonly kept: readonly number[];
  /** The newest frame's media may use the limits in full. Older media stops at `share` of them. */
  readonly newestFrom: number;
  readonly share: number;
  readonly limits: Limits;
  /** The size of the request with all its media. */
  readonly bytes: number;
}

/** Removes the oldest media until the rest is within the limits on bytes, number and dimensions. */
export function shedMedia(messages: readonly Message[], { kept, newestFrom, share, limits, bytes }: MediaPlan): Cut[] {
  const found = kept.flatMap((message) =>
    allParts(messages[message] as Message).flatMap((part, index) =>
      part.kind === "media" ? { message, index, part } : [],
    ),
  );
  const encoded = (part: MediaPart) => Math.floor((part.bytes * 4) / 3);
  let used = found.reduce((rest, { part }) => rest - encoded(part), bytes);
  let images = 0;
  let side = 0;
  return found.toReversed().flatMap(({ message, index, part }) => {
    const scale = message >= newestFrom ? 1 : share;
    const isImage = part.medium === "image";
    const count = (images + 1) / scale;
    const imageFits =
      count <= limits.maxImages &&
      part.bytes <= limits.maxImageBytes &&
      Math.max(side, longestSide(part)) <= limits.maxImageSide(count);
    const fits = used + encoded(part) <= limits.maxBytes * scale && (!isImage || imageFits);
    if (!fits && part.slot) return { message, part: index, keep: 0 };
    used += encoded(part);
    if (isImage) [images, side] = [images + 1, Math.max(side, longestSide(part))];
    return [];
  });
}

/** Citations number the documents of the whole request, so they would point astray once one is gone. */
export function staleCitations(messages: readonly Message[], kept: readonly number[], cuts: readonly Cut[]): Cut[] {
  const stays = new Set(kept);
  const partsAt = (at: number) => allParts(messages[at] as Message);
  const citations = kept.flatMap((message) =>
    partsAt(message).flatMap((part, index) => (means(part, "citations") ? { message, part: index, keep: 0 } : [])),
  );
  if (citations.length === 0) return [];
  const holdsDocument = (at: number) => partsAt(at).some((part) => means(part, "document"));
  const lost =
    messages.some((_, at) => !stays.has(at) && holdsDocument(at)) || cuts.some((cut) => holdsDocument(cut.message));
  return lost ? citations : [];
}
