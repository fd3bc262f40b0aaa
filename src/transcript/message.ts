import type { Path } from "./json.js";

/** `tool` is any message that carries results, whatever role it has on the wire. */
export type Role = "system" | "user" | "assistant" | "tool";

/** A place in the wire message that can take other text. A part without one can never be altered. */
export interface Slot {
  readonly path: Path;
  readonly encode?: (text: string) => unknown;
}

interface Located {
  /** The wire block that this part was read from. */
  readonly block: Path;
}

export interface TextPart extends Located {
  readonly kind: "text";
  readonly text: string;
  readonly slot?: Slot | undefined;
}

export interface MediaPart extends Located {
  readonly kind: "media";
  readonly medium: "image" | "pdf" | "audio" | "video" | "file";
  /** Zero where the request only refers to the data. */
  readonly bytes: number;
  readonly size?: { readonly width: number; readonly height: number } | undefined;
  readonly pages?: number | undefined;
  readonly detail?: string | undefined;
  readonly slot?: Slot | undefined;
}

export interface ReasoningPart extends Located {
  readonly kind: "reasoning";
  readonly text: string;
  /** Length of the signature or ciphertext, the only clue to the size of what it hides. */
  readonly sealed: number;
  /** Anthropic's kind, whose signature covers the earlier history. Every other kind must stay with its step. */
  readonly bound: boolean;
}

export interface CallPart extends Located {
  readonly kind: "call";
  /** What its result is matched by: the call id, or the tool's name where there is none. */
  readonly id: string;
  readonly name: string;
  /** The arguments, as JSON unless the tool takes free text. */
  readonly text: string;
  readonly slot?: Slot | undefined;
  readonly signed?: boolean | undefined;
  /** Has an id by which the provider looks for the reasoning of its response. */
  readonly tied?: boolean | undefined;
  /** Run by the provider, which also supplies the result. */
  readonly server?: boolean | undefined;
}

export interface ResultPart extends Located {
  readonly kind: "result";
  readonly id: string;
  readonly content: readonly Part[];
  readonly failed?: boolean | undefined;
  readonly server?: boolean | undefined;
}

export interface ApprovalPart extends Located {
  readonly kind: "approval";
  readonly id: string;
  /** Present on the request, absent on whatever answers it. */
  readonly callId?: string | undefined;
}

/** Anything else. It is counted by its text and passed through whole. */
export interface OpaquePart extends Located {
  readonly kind: "opaque";
  readonly text: string;
  readonly sealed?: number | undefined;
  readonly meaning?:
    | "compaction" // the provider's own summary of what came before
    | "declaration" // makes tools callable
    | "document" // counts in the numbering of citations
    | "citations" // refers to documents by that numbering
    | "blank" // an empty block that the provider rejects
    | undefined;
}

export type Part = TextPart | MediaPart | ReasoningPart | CallPart | ResultPart | ApprovalPart | OpaquePart;

/** A read-only, format-neutral reading of one wire message. It shares nothing mutable with that message. */
export interface Message {
  readonly role: Role;
  readonly parts: readonly Part[];
  /** Saved by some client under a role that no provider has. */
  readonly foreign?: boolean | undefined;
}

/** Every part, those inside results included. A fold names a part by its index in this list. */
export function allParts({ parts }: Message): readonly Part[] {
  const all: Part[] = [];
  for (const part of parts) {
    all.push(part);
    if (part.kind === "result") for (const inner of part.content) all.push(inner);
  }
  return all;
}

export const means = (part: Part, meaning: OpaquePart["meaning"]): boolean =>
  part.kind === "opaque" && part.meaning === meaning;

export const callsOf = (message: Message): CallPart[] => message.parts.filter((part) => part.kind === "call");

export const textOf = (parts: readonly Part[]): string =>
  parts.flatMap((part) => (part.kind === "text" ? part.text : [])).join("\n");

/** The newest message that holds a compaction block of the provider's own, or -1. */
export const newestCompaction = (messages: readonly Message[]): number =>
  messages.findLastIndex(({ parts }) => parts.some((part) => means(part, "compaction")));
