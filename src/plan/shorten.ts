import type { Scale } from "../tokens/scale.js";
import { isCommandOutput } from "../transcript/client-text.js";
import { cutArguments, cutMiddle } from "../transcript/cut-text.js";
import {
  allParts,
  type CallPart,
  callsOf,
  type MediaPart,
  type Message,
  type TextPart,
} from "../transcript/message.js";

/** Part `part` of message `message` keeps about `keep` characters. Media and citations go whole. */
export interface Cut {
  readonly message: number;
  readonly part: number;
  readonly keep: number;
}

export type Cuttable = TextPart | CallPart | MediaPart;

/** What stands in for a part that is cut. */
export function cutText(part: Cuttable, keep: number): string {
  if (part.kind === "text") return cutMiddle(part.text, keep);
  if (part.kind === "call") return cutArguments(part.text, keep);
  return `[${part.medium}${part.size ? ` of ${part.size.width}×${part.size.height} pixels` : ""} removed by keepfold]`;
}

export const RECALL_TOOL = "keepfold_recall";

/** MCP clients put the server's name ahead of a tool's. */
export const namesRecall = (name: string): boolean => name.endsWith(RECALL_TOOL);

/** Codex may also call it from a script that it gives to another tool. */
export const callsRecall = ({ name, text }: CallPart): boolean =>
  namesRecall(name) || (name === "exec" && text.includes(`__${RECALL_TOOL}(`));

const MARKER = /\[… \d+ characters cut by keepfold(?= …\])/g;
/** The characters that take about as many tokens as a marker's pointer does, and as its handle does. */
const POINTER_LENGTH = 64;
const HANDLE_LENGTH = 64;

/** The same, with markers that say where the rest is. They take their room from what is kept. */
export function cutWithReference(part: Cuttable, keep: number, reference: string, handle?: string): string {
  if (part.kind === "media") return cutText(part, keep);
  const place = handle ? `${reference} with the handle ${handle}` : reference;
  return cutText(part, Math.max(0, keep - POINTER_LENGTH - (handle ? HANDLE_LENGTH : 0))).replace(MARKER, (marker) =>
    // What an earlier compaction cut is not in this message.
    part.text.includes(marker) ? marker : `${marker}; ${RECALL_TOOL} reads them at ${place}`,
  );
}

export type Origin = "output" | "agent" | "user";

interface Target {
  readonly message: number;
  readonly index: number;
  readonly part: Cuttable;
  readonly origin: Origin;
  readonly whole: number;
  tokens: number;
  keep?: number;
}

/** Text is cut this far before any media goes, and as far as `LEAST` after. */
const READABLE = 200;
const LEAST = 24;

/** Cuts the content of some messages down in stages, the largest parts first. */
export class Shortener {
  readonly #targets: Target[];

  constructor(
    members: readonly number[],
    messages: readonly Message[],
    private readonly scale: Scale,
    /** The size of everything that has to fit, as cut so far. */
    public tokens: number,
  ) {
    const calls = members.flatMap((at) => callsOf(messages[at] as Message));
    const recalls = new Set(calls.filter(callsRecall).map(({ id }) => id));
    this.#targets = members.flatMap((at) => {
      const message = messages[at] as Message;
      const own = new Set(message.parts);
      // Cutting what the agent has just asked to see again would send it round in circles, so that goes last too.
      const recalled = new Set(
        message.parts.flatMap((part) => (part.kind === "result" && recalls.has(part.id) ? part.content : [])),
      );
      return allParts(message).flatMap((part, index) => {
        if (!("slot" in part) || !part.slot) return [];
        const isOutput = (!own.has(part) && !recalled.has(part)) || isCommandOutput(message);
        const origin = isOutput ? "output" : message.role === "assistant" ? "agent" : "user";
        const whole = scale.part(part);
        return { message: at, index, part, origin, whole, tokens: whole };
      });
    });
  }

  get cuts(): Cut[] {
    return this.#targets.flatMap(({ message, index, keep }) =>
      keep === undefined ? [] : { message, part: index, keep },
    );
  }

  /** Cuts what comes from one origin until everything fits `limit`, or as far as it can. */
  shorten(origin: Origin, limit: number): void {
    const targets = this.#targets.filter((target) => target.origin === origin);
    const texts = targets.filter(({ part }) => part.kind !== "media");
    this.#level(texts, limit, READABLE);
    for (const target of targets) if (target.part.kind === "media" && this.tokens > limit) this.#cut(target, 0);
    this.#level(texts, limit, LEAST);
  }

  /** Finds the one size to which the largest parts must come down, and leaves the smaller ones whole. */
  #level(targets: readonly Target[], limit: number, least: number): void {
    if (this.tokens <= limit) return;
    const bySize = targets.toSorted((a, b) => a.tokens - b.tokens);
    let spare = limit - this.tokens + bySize.reduce((sum, { tokens }) => sum + tokens, 0);
    for (const [done, target] of bySize.entries()) {
      const cap = Math.max(least, Math.floor(spare / (bySize.length - done)));
      if (target.tokens > cap) this.#cut(target, this.#keepFor(target, cap));
      spare -= target.tokens;
    }
  }

  #keepFor(target: Target, cap: number): number {
    let best = 0;
    let keep = Math.floor(((target.part as TextPart).text.length * cap) / target.whole);
    for (let attempt = 0; attempt < 8 && keep > best; attempt++) {
      const tokens = this.#tokensAt(target, keep);
      if (tokens <= cap) best = keep;
      if (tokens <= cap && tokens > cap * 0.95) break;
      keep = Math.floor(keep * (cap / tokens) * (tokens > cap ? 0.98 - attempt / 20 : 0.99));
    }
    return best;
  }

  #tokensAt({ part }: Target, keep: number): number {
    const text = cutText(part, keep);
    return this.scale.part(part.kind === "media" ? { kind: "text", text, block: [] } : { ...part, text });
  }

  #cut(target: Target, keep: number): void {
    const tokens = this.#tokensAt(target, keep);
    if (tokens >= target.tokens) return;
    this.tokens -= target.tokens - tokens;
    target.tokens = tokens;
    target.keep = keep;
  }
}
