import { anthropicImage, geminiImage, type ImagePrice, openaiImage } from "./image-price.js";
import type { TokenizerName } from "./tokenizer.js";

export interface Limits {
  readonly maxBytes: number;
  readonly maxImages: number;
  readonly maxImageBytes: number;
  /** The longest side that an image may have, in a request that holds so many. */
  maxImageSide(images: number): number;
}

/** What counting and folding need to know of a model, found from its name alone. */
export interface ModelProfile {
  readonly tokenizer: TokenizerName;
  /** Present where the model's own tokenizer is not public: at most this many of its tokens to one of `tokenizer`. */
  readonly safeRatio?: number;
  /** An edit to earlier history invalidates later thinking. Assumed of every model not known to be free of it. */
  readonly bindsThinking: boolean;
  readonly imagePrice: ImagePrice;
  readonly pagePrice: number;
  readonly limits: Limits;
}

export type Vendor = "anthropic" | "google";

const MB = 1_000_000;
const anySide = () => Number.POSITIVE_INFINITY;

/** The name without what gateways and clouds add: `us.anthropic.claude-x-v1:0` and `anthropic/claude-x` are `claude-x`. */
export function bareModelName(model: string): string {
  const name = model
    .toLowerCase()
    .replace(/^.*\/|^(?:ft|openai|anthropic|google):/g, "")
    .replace(/^(?:[\w-]+\.)?anthropic\./, "");
  return name.startsWith("claude") ? name.replace(/-v\d(?::\w+)*$|@.*$|\[.*$/, "").replaceAll(".", "-") : name;
}

/** Bedrock names a model `maker.model`, perhaps after a region, or by an ARN. */
export const isOnBedrock = (model: string): boolean =>
  /^arn:[\w-]+:bedrock:|^(?:[a-z-]+\.){1,2}[a-z][\w.:-]+$/.test(model);

/** `vendor` is whose format the request is in; it decides only where no model is named. */
export function profileOf(model: string | undefined, vendor?: Vendor): ModelProfile {
  const own = ownProfile(model, vendor);
  if (!model || !isOnBedrock(model)) return own;
  const maxImageSide = (images: number) => Math.min(8000, own.limits.maxImageSide(images));
  return { ...own, limits: { ...own.limits, maxImageBytes: 3.75 * MB, maxImageSide } };
}

function ownProfile(model: string | undefined, vendor: Vendor | undefined): ModelProfile {
  const name = bareModelName(model ?? "");
  if (model ? name.startsWith("claude") : vendor === "anthropic") return claudeProfile(name);
  const shared = { tokenizer: "o200k", bindsThinking: true } as const;
  if (model ? name.startsWith("gemini") : vendor === "google") {
    const limits = { maxBytes: 20 * MB, maxImages: 3000, maxImageBytes: 20 * MB, maxImageSide: anySide };
    return { ...shared, safeRatio: 1.3, imagePrice: geminiImage(name), pagePrice: 1600, limits };
  }
  if (/^(?:gpt-|chatgpt-|codex-|o\d(?:-|$))/.test(name)) {
    const tokenizer = /^gpt-(?:3|4(?:-|$))/.test(name) ? "cl100k" : "o200k";
    const limits = { maxBytes: 512 * MB, maxImages: 1500, maxImageBytes: 512 * MB, maxImageSide: anySide };
    return { ...shared, tokenizer, imagePrice: openaiImage(name), pagePrice: 3000, limits };
  }
  const limits = { maxBytes: 32 * MB, maxImages: 100, maxImageBytes: 32 * MB, maxImageSide: anySide };
  return { ...shared, safeRatio: 1.5, imagePrice: anthropicImage(4784), pagePrice: 3000, limits };
}

function claudeProfile(name: string): ModelProfile {
  const [, major, minor = "0"] = /^claude-(?:[a-z]+-)?(\d)(?:-(\d)(?!\d))?/.exec(name) ?? [];
  const version = major ? Number(`${major}.${minor}`) : Number.POSITIVE_INFINITY;
  const denseTokenizer = version >= 4.7;
  return {
    tokenizer: "o200k",
    safeRatio: denseTokenizer ? 1.9 : 1.45,
    bindsThinking: version > 5,
    imagePrice: anthropicImage(denseTokenizer ? 4784 : 1568),
    pagePrice: 4600,
    limits: {
      maxBytes: 32 * MB,
      maxImages: major && version >= 4.6 ? 600 : 100,
      // The limit of 10 MB is on the base64 text.
      maxImageBytes: 7.5 * MB,
      maxImageSide: (images) => (images > 20 ? 2000 : 8000),
    },
  };
}
