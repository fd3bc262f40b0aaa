import type { Option } from "commander";
import type { CompactOptions } from "../compactor/options.js";
import { collect, flag, parseCount, parseShare } from "./flags.js";

export interface RetentionFlags extends Pick<CompactOptions, "keepTailRatio" | "oversize" | "maxBytes" | "maxImages"> {
  readonly pin?: string[];
  readonly protectTool?: string[];
}

export const retentionFlags = (): Option[] => [
  flag("--pin <text>", "text to keep word for word (repeatable)").argParser(collect),
  flag("--protect-tool <name>", "keep this tool's calls exactly where they fit (repeatable)").argParser(collect),
  flag("--keep-tail-ratio <share>", "most of the history to keep exactly (default: 0.35)").argParser(parseShare),
  flag("--oversize <mode>", "for a newest step that is too large (default: shorten)").choices(["shorten", "refuse"]),
  flag("--max-bytes <bytes>", "limit on the request's size (default: the provider's)").argParser(parseCount),
  flag("--max-images <count>", "limit on its images (default: the provider's)").argParser(parseCount),
];

export function retentionOf(flags: RetentionFlags) {
  const { pin: pins, protectTool: protectedTools, keepTailRatio, oversize, maxBytes, maxImages } = flags;
  return { pins, protectedTools, keepTailRatio, oversize, maxBytes, maxImages } satisfies CompactOptions;
}
