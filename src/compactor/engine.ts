import { KeepfoldError, messageOf } from "../error.js";
import type { Fold } from "../fold/fold.js";
import type { Job } from "../fold/job.js";
import { type Report, reportOn } from "../fold/report.js";
import { openEnvelope } from "../formats/envelope.js";
import { readTranscript } from "../formats/read-transcript.js";
import { triggerOf } from "../plan/evaluate.js";
import { type Reading, ratioOf } from "../tokens/calibration.js";
import { addSizes } from "../tokens/meter.js";
import type { Message } from "../transcript/message.js";
import { type RoleOf, toolRoles } from "../transcript/tool-roles.js";
import { requireBudget } from "./budget.js";
import { type Folds, type Owner, scopeOf } from "./folds.js";
import { Gauge, measurePreamble } from "./gauge.js";
import { recallOnOffer } from "./offers-recall.js";
import type { CompactOptions, CompactorOptions, RequestOptions } from "./options.js";
import { keepOriginals } from "./originals.js";
import { type FoldSources, passOn, settle } from "./settle.js";
import type { Summaries } from "./summaries.js";
import type { TranscriptCache } from "./transcript-cache.js";
import type { Sent } from "./usage.js";

export interface Result<Request> {
  /** In the shape that came in. Messages that are unchanged are the caller's own objects. */
  readonly request: Request;
  readonly report: Report;
  /** Hand it back as the `fold` option to go on from here without a compactor's memory. */
  readonly fold: Fold | undefined;
}

/** What a compactor keeps between requests. A single `compact` has none. */
export interface Memory {
  readonly transcripts: TranscriptCache;
  readonly folds: Folds;
  /** The readings of usage under the first key that has any. */
  readings(keys: Sent["keys"]): readonly Reading[] | undefined | Promise<readonly Reading[] | undefined>;
}

/** A result, with what those who keep books need to know of it. */
export interface Run<Request> {
  readonly result: Result<Request>;
  readonly job: Job;
  /** What is sent, after the leading system messages. */
  readonly view: readonly Message[];
  readonly sent: Sent;
  readonly failure: unknown;
}

/** What only the proxy's path can say of a request. */
export type Steering = Pick<CompactOptions, "maxBytes" | "maxImages"> &
  Pick<FoldSources, "dropsThinking" | "carriesOn"> &
  Pick<Owner, "credential">;

/** How `compact` and `prepare` differ. */
export interface Mode {
  /** The share of the room that a fold aims to fill. */
  readonly aim: number;
  readonly summaries: Summaries | undefined;
  readonly memory?: Memory;
}

type Options = CompactOptions & CompactorOptions;

/** The one path that every request takes: read, count, find or make a fold, write, report. */
export class Engine {
  readonly #gauge: Gauge;
  readonly #roleOf: RoleOf;

  constructor(
    private readonly defaults: Options,
    private readonly mode: Mode,
  ) {
    this.#gauge = new Gauge(defaults);
    this.#roleOf = toolRoles(defaults.toolRoles);
  }

  async run<Request>(input: Request, overrides?: RequestOptions & Steering): Promise<Run<Request>> {
    const options = { ...this.defaults, ...overrides };
    const { conversation, signal, hooks, store } = options;
    const { aim, summaries, memory } = this.mode;
    checkSignal(signal);
    if (options.canRecall && !store) throw new KeepfoldError("INVALID_OPTION", "`canRecall` needs a `store`");
    const envelope = openEnvelope(input, options.format);
    const { format, list } = envelope;
    const model = options.model ?? envelope.model;
    const { budget, window } = options.budget
      ? { budget: options.budget, window: undefined }
      : await requireBudget(model, envelope);
    const meter = await this.#gauge.meterFor(model, envelope);
    const given = options.fold && (await import("../fold/parse-fold.js")).parseFold(options.fold);

    const isDelta = format.isDelta?.(envelope.body) === true;
    const read = memory?.transcripts.read(format, list) ?? readTranscript(format, list);
    const owner = { conversation, credential: options.credential };
    const folds = isDelta ? undefined : await memory?.folds.of(read, owner);
    const transcript = folds?.transcript ?? read;
    const scope = scopeOf(owner);
    const keys = [`${model} ${scope}${transcript.messages[0]?.hash}`, `${model}`] as const;
    const readings = this.#gauge.isFixed ? undefined : await memory?.readings(keys);
    const scale = this.#gauge.scaleFor(meter, readings && ratioOf(readings));
    const preamble = measurePreamble(envelope, transcript, meter);
    const fixed = { system: scale.tokens(preamble.system), tools: scale.tokens(preamble.tools), bytes: preamble.bytes };
    const { limits } = meter.profile;
    const job: Job = {
      transcript,
      scale,
      fixed,
      budget: Math.floor(budget),
      limits: {
        ...limits,
        maxBytes: options.maxBytes ?? limits.maxBytes,
        maxImages: options.maxImages ?? limits.maxImages,
      },
      trigger: triggerOf(options.threshold ?? 1, budget, fixed.system + fixed.tools),
      aim,
      keepTailRatio: options.keepTailRatio ?? 0.35,
      oversize: options.oversize ?? "shorten",
      pins: options.pins?.filter((pin) => pin.trim()) ?? [],
      ...(store && recallOnOffer(envelope, options.canRecall)),
      protection: {
        roleOf: this.#roleOf,
        protectedTools: options.protectedTools ?? [],
        isMarked: (at) => Boolean(options.protect?.(transcript.raws[at], at + transcript.lead.length)),
      },
    };

    const attach = async () => {
      const event = { request: input, conversation, budget, signal };
      const added = [(await runHook("beforeFold", () => hooks?.beforeFold?.(event))) ?? []].flat();
      checkSignal(signal);
      const texts = added.filter((text) => typeof text === "string").map((text) => text.toWellFormed());
      return [...(options.attachments ?? []), ...texts].filter((text) => text.trim());
    };
    const keep = store && ((fold: Fold) => keepOriginals(store, fold, transcript.messages, conversation));
    const { outcome, folded, summary, failure } = isDelta
      ? passOn(job)
      : await settle(job, {
          folds,
          summaries,
          scope,
          given,
          attachments: options.attachments ?? [],
          attach,
          keep,
          dropsThinking: options.dropsThinking,
          carriesOn: options.carriesOn,
        });
    // A fold that was handed back may have been made without this store.
    if (folded && folded.fold === given && keep) await keep(folded.fold);
    const fold = folded && store && conversation !== undefined ? { ...folded.fold, conversation } : folded?.fold;

    const items = folded?.view.items;
    const request = items
      ? (envelope.withList([...transcript.rawLead, ...items.map(({ raw }) => raw)]) as Request)
      : input;
    const report = reportOn(job, folded, { outcome, model, window, summary });
    if (!isDelta) summaries?.anticipate?.(job, scope, folded?.fold, report.after.tokens);
    const view = items?.map(({ message }) => message) ?? transcript.messages;
    const isMeasurable = memory && !isDelta && !failure && !this.#gauge.isFixed;
    const size = isMeasurable
      ? view.reduce((sum, message) => addSizes(sum, meter.message(message)), addSizes(preamble.system, preamble.tools))
      : undefined;
    if (outcome === "folded" && fold) {
      await runHook("afterFold", () => hooks?.afterFold?.({ fold, report, conversation }));
    }
    return { result: { request, report, fold }, job, view, sent: { keys, size }, failure };
  }
}

function checkSignal(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw new KeepfoldError("ABORTED", "aborted", { cause: signal.reason });
}

async function runHook<Value>(name: string, hook: () => Value): Promise<Awaited<Value>> {
  try {
    return await hook();
  } catch (cause) {
    throw new KeepfoldError("HOOK_FAILED", `the ${name} hook failed: ${messageOf(cause)}`, { cause });
  }
}
