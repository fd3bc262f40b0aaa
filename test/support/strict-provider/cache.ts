import { blocksOf, type Node } from "../rules/wire.js";
import type { Measured } from "./prompt.js";
import type { Charge, Received } from "./types.js";

const MINIMUM = 1024;
const LOOK_BACK = 20;

/** Prices against an uncached input token (P1-P3). */
export function pricesOf({ api, model }: Pick<Received, "api" | "model">) {
  if (api === "gemini") return { write: 1, read: /gemini-4/.test(model) ? 0.05 : 0.1 };
  if (api !== "anthropic") return { write: /gpt-(?:5\.[6-9]|[6-9])/.test(model) ? 1.25 : 1, read: 0.1 };
  if (/(?:fable|mythos)-5-[1-9]/.test(model)) return { write: 1.25, read: 0.025 };
  return { write: 1.25, read: /(?:opus|sonnet)-5-[5-9]/.test(model) ? 0.05 : 0.1 };
}

const markerOf = (node: Node) =>
  [node, ...blocksOf(node.content)].find(({ cache_control }) => cache_control)?.cache_control;

/** A prompt cache whose entries never expire. */
export function createCache() {
  const entries = new Set<string>();

  return function charge(request: Received, prompt: Measured[]): Charge {
    const { api, body, credential, model } = request;
    const prices = pricesOf(request);
    const total = prompt.at(-1)?.tokens ?? 0;
    const settings = api === "anthropic" ? JSON.stringify([body.tool_choice, body.thinking]) : "";
    const keyOf = ({ section, prefix }: Measured) =>
      `${credential} ${model} ${section === "tools" || section === "system" ? "" : settings} ${prefix}`;
    const longestHit = (blocks: Measured[]) => blocks.findLast((block) => entries.has(keyOf(block)))?.tokens ?? 0;

    if (api !== "anthropic") {
      const hit = longestHit(prompt);
      const read = hit - (hit % 128);
      for (const block of prompt) if (block.tokens >= MINIMUM) entries.add(keyOf(block));
      const written = prices.write > 1 && total >= MINIMUM ? total - read : 0;
      const plain = total - read - written;
      return { read, written, plain, cost: read * prices.read + written * prices.write + plain };
    }

    const breakpoints = prompt.flatMap((block, at) => {
      const marker = markerOf(block.node) ?? (at === prompt.length - 1 ? body.cache_control : undefined);
      return marker && block.tokens >= MINIMUM ? [{ block, at, price: marker.ttl === "1h" ? 2 : prices.write }] : [];
    });
    const read = Math.max(
      0,
      ...breakpoints.map(({ at }) => longestHit(prompt.slice(Math.max(0, at - LOOK_BACK), at + 1))),
    );
    let [cached, cost] = [read, read * prices.read];
    for (const { block, price } of breakpoints) {
      entries.add(keyOf(block));
      cost += Math.max(0, block.tokens - cached) * price;
      cached = Math.max(cached, block.tokens);
    }
    return { read, written: cached - read, plain: total - cached, cost: cost + total - cached };
  };
}
