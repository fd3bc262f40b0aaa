import { z } from "zod";
import { VOICES } from "../digest/digest.js";
import { KeepfoldError } from "../error.js";
import { asObject } from "../transcript/json.js";
import { FOLD_VERSION, type Fold } from "./fold.js";

const index = z.int().nonnegative();
const prefix = z.object({ count: index, hash: z.string() });
const remarks = z.array(z.object({ message: index, reason: z.string() }));
const texts = z.array(z.string());

const entry = z.object({
  at: z.number(),
  voice: z.enum(VOICES),
  label: z.string().optional(),
  key: z.string().optional(),
  closed: z.boolean().optional(),
  pieces: z.array(z.object({ text: z.string(), weight: z.number() })),
});

const name = z.object({
  text: z.string(),
  recent: z.number(),
  lasting: z.number(),
  home: z.string(),
  tie: z.number(),
  changed: z.boolean().optional(),
});

const schema: z.ZodType<Fold> = z
  .object({
    version: z.literal(FOLD_VERSION),
    covers: prefix,
    seen: prefix,
    kept: remarks,
    remarks,
    cuts: z.array(z.object({ message: index, part: index, keep: index, hash: z.string() })),
    staleBefore: index,
    compaction: z.int().min(-1),
    note: z.string(),
    pins: texts,
    attachments: texts,
    warnings: texts,
    digest: z.object({ now: z.number(), entries: z.array(entry), names: z.array(name) }),
    cited: z.literal([true, "by-handle"]).optional(),
  })
  .refine(
    ({ covers, seen, kept, compaction, note }) =>
      covers.count <= seen.count &&
      compaction < seen.count &&
      (covers.count === 0 || note !== "") &&
      kept.every(({ message }, at) => message < (kept[at + 1]?.message ?? covers.count)),
    "its parts do not agree with each other",
  );

export function parseFold(value: unknown): Fold {
  const { version } = asObject(value);
  if (typeof version === "number" && version > FOLD_VERSION) {
    throw new KeepfoldError("INVALID_FOLD", `the fold has version ${version}, which needs a newer keepfold`);
  }
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new KeepfoldError("INVALID_FOLD", `${["fold", ...(issue?.path ?? [])].join(".")}: ${issue?.message}`);
}
