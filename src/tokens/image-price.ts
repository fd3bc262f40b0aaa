/** Tokens for an image of this size, at the detail or resolution that the request names. */
export type ImagePrice = (width: number, height: number, detail: string) => number;

const cells = (width: number, height: number, side: number) => Math.ceil(width / side) * Math.ceil(height / side);

export const anthropicImage =
  (cap: number): ImagePrice =>
  (width, height) =>
    Math.min(cap, cells(width, height, 28));

export function geminiImage(model: string): ImagePrice {
  if (/^gemini-[12]\b/.test(model)) return (width, height) => 258 * cells(width, height, 768);
  return (_width, _height, level) =>
    level.endsWith("ULTRA_HIGH") ? 2240 : level.endsWith("MEDIUM") ? 560 : level.endsWith("LOW") ? 280 : 1120;
}

export function openaiImage(model: string): ImagePrice {
  if (model.startsWith("gpt-4o-mini")) return tiled(2833, 5667);
  if (model.includes("nano")) return patched(1536, 2.46);
  if (model.includes("mini")) return patched(1536, 1.72);
  if (/^(?:gpt-4|chatgpt|o\d)/.test(model)) return tiled(85, 170);
  if (/^gpt-5(?:\.1)?(?:-|$)/.test(model)) return tiled(70, 140);
  return patched(/^gpt-5\.[2-5]/.test(model) ? 10_000 : Number.POSITIVE_INFINITY, 1.2);
}

const tiled =
  (base: number, perTile: number): ImagePrice =>
  (width, height, detail) => {
    if (detail === "low") return base;
    const scale = Math.min(1, 2048 / Math.max(width, height), 768 / Math.min(width, height));
    return base + perTile * cells(Math.round(width * scale), Math.round(height * scale), 512);
  };

const patched =
  (cap: number, multiplier: number): ImagePrice =>
  (width, height, detail) =>
    Math.ceil(Math.min(cap, detail === "high" ? 2500 : cap, cells(width, height, 32)) * multiplier);
