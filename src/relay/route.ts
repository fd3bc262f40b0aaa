import { FORMATS } from "../formats/detect.js";
import type { Format, FormatName } from "../formats/format.js";

export type Api = Extract<FormatName, "anthropic" | "openai-chat" | "openai-responses" | "gemini">;

export const formatOf = (api: Api) => FORMATS.find(({ name }) => name === api) as Format;

/** A path at which a model is asked to go on from a history. */
export interface Route {
  readonly api: Api;
  /** Where the path names it rather than the body. */
  readonly model?: string | undefined;
}

const PATHS: readonly (readonly [Api, RegExp])[] = [
  // OpenAI's threads and conversations have `/messages` too, under an id.
  ["anthropic", /(?<!\/(?:threads|conversations|completions)\/[^/]+)\/messages$/],
  ["anthropic", /\/publishers\/anthropic\/models\/(?!count-tokens)([^/:]+):(?:streamRawPredict|rawPredict)$/],
  ["openai-chat", /\/chat\/completions$/],
  ["openai-responses", /\/responses$/],
  ["gemini", /\/(?:models|tunedModels|endpoints)\/([^/:]+)(?::|%3A)(?:streamGenerateContent|generateContent)$/],
];

export function routeOf(method: string, pathname: string): Route | undefined {
  if (method.toUpperCase() !== "POST") return undefined;
  for (const [api, pattern] of PATHS) {
    const match = pattern.exec(pathname.replace(/\/$/, ""));
    if (match) return { api, model: match[1] };
  }
  return undefined;
}
