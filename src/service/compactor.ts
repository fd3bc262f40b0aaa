import { z } from "zod";
import { FORMATS } from "../formats/detect.js";

// The contract between the worker and whatever writes a memory.

export const foldInput = z.strictObject({
  runId: z.string(),
  /** The most o200k tokens that the new memory may hold. */
  capTokens: z.int().min(1),
  /** The memory so far. The new one replaces it, so whatever matters in it has to be carried over. */
  prior: z.strictObject({ text: z.string(), state: z.unknown().optional() }).nullable(),
  /** Whole frames from each session, oldest first. */
  sessions: z.array(
    z.strictObject({
      id: z.string(),
      format: z.enum(FORMATS.map(({ name }) => name)),
      messages: z.array(z.unknown()),
      /** Where the agent can recall: the reference of each message. */
      refs: z.array(z.int()).optional(),
    }),
  ),
});

export const foldedEvent = z.object({
  type: z.literal("memory.folded"),
  fold_text: z.string(),
  fold_token_count: z.number().nullish(),
  /** Any JSON, handed back as `prior.state`. */
  digest_state: z.unknown().optional(),
});

export type FoldInput = z.infer<typeof foldInput>;

/** Events of other types are passed over. */
export type CompactorEvent =
  | z.infer<typeof foldedEvent>
  | { readonly type: "progress"; readonly message?: string }
  | { readonly type: "error"; readonly message: string };

export type MemoryCompactor = (
  input: FoldInput,
  options: { readonly signal: AbortSignal },
) => AsyncIterable<CompactorEvent>;
