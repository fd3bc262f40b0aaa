import { knownWindow } from "../compactor/budget.js";
import type { Engine, Run } from "../compactor/engine.js";
import type { Folds } from "../compactor/folds.js";
import { DEFAULT_MEMORY, loopEngine } from "../compactor/loop-engine.js";
import type { CompactorOptions } from "../compactor/options.js";
import { isRefusal } from "../compactor/settle.js";
import { KeepfoldError } from "../error.js";
import { reachOf } from "../fold/references.js";
import { type Envelope, openEnvelope } from "../formats/envelope.js";
import { asNumber, asObject, asString, isObject, type JsonObject } from "../transcript/json.js";
import { restoreLongNumbers } from "../transcript/long-numbers.js";
import { allParts, type Part } from "../transcript/message.js";
import { BodyParser } from "./body-parser.js";
import { markNote } from "./cache-markers.js";
import { decode } from "./content-encoding.js";
import { exchangeOf } from "./exchange.js";
import type { Lessons } from "./lessons.js";
import { Lifeline } from "./lifeline.js";
import { type Asked, budgetOf, type Correction, type Learned, LIMITS_LAST, UNKNOWN_MODEL_BUDGET } from "./limits.js";
import { failed, type Notice } from "./notice.js";
import type { Incoming, Plan } from "./plan.js";
import { UNAVAILABLE } from "./refusal.js";
import { formatOf } from "./route.js";

export interface PlannerSetup {
  readonly options: CompactorOptions;
  /** Default: in memory. */
  readonly folds: Folds | undefined;
  readonly lessons: Lessons;
  /** The name that folds and originals are stored under. */
  readonly conversation: string | undefined;
  readonly maxBody: number;
}

/** Text as dense in bytes as this is rare, so a body past it is surely past the window. */
const MOST_BYTES_A_TOKEN = 8;

/** From a request's bytes to what is sent in its place. It does no I/O with the client or the provider. */
export class Planner {
  readonly #engine: Engine;
  readonly #parser: BodyParser;
  readonly #lifeline = new Lifeline();

  constructor(private readonly setup: PlannerSetup) {
    const { options, folds, lessons } = setup;
    this.#parser = new BodyParser(Math.ceil((options.maxMemory ?? DEFAULT_MEMORY) / 2));
    const store = options.store && this.#lifeline.originals(options.store);
    this.#engine = loopEngine(
      { ...options, store },
      {
        folds: (cache) => (folds ? this.#lifeline.folds(folds, cache) : cache),
        readings: (keys) => this.#lifeline.read(() => lessons.get(keys)),
      },
    ).engine;
  }

  async plan(incoming: Incoming, correction?: Correction): Promise<Plan> {
    const { options, lessons, conversation, maxBody } = this.setup;
    const { route, credential, upstream } = incoming;
    const notices: Notice[] = [];
    let window: number | undefined;
    let isOpen = false;
    let known: Learned | undefined;
    try {
      const envelope = await open(incoming, this.#parser, maxBody);
      const { format, body } = envelope;
      isOpen = true;
      if (format.isDelta?.(body)) return { notices };

      const model = options.model ?? route.model ?? envelope.model;
      const asked = { model, maxOutput: asNumber(format.maxOutput(body)) };
      const limitsKey = JSON.stringify(["limits", upstream, model, credential]);
      known = await this.#lifeline.read(() => lessons.get<Learned>([limitsKey], LIMITS_LAST));
      const learned = { ...known, ...correction };
      const listed = await knownWindow(model);
      window = learned.window ?? listed;
      if (!window && !options.budget) {
        const message = `the window of ${model ?? "this model"} is not known, so the budget is ${UNKNOWN_MODEL_BUDGET} tokens`;
        notices.push({ level: "warn", message: message.slice(0, 300), once: true });
      }

      const run = await this.#engine.run(body, {
        format: format.name,
        budget: budgetOf(asked, options.budget, listed, learned),
        model,
        conversation,
        credential,
        maxBytes: learned.maxBytes ?? options.maxBytes,
        maxImages: learned.maxImages ?? options.maxImages,
        dropsThinking: learned.dropsThinking,
        carriesOn: true,
      });
      const { fold, report } = run.result;
      const failure = run.failure ?? this.#lifeline.failure;
      if (failure) notices.push(failed(failure, fold ? "so the last fold stands" : "and has no fold for this history"));
      if (report.summary?.status === "failed") {
        const fields = { reason: report.summary.reason };
        notices.push({ level: "warn", message: "the summarizer failed, so this fold has no summary", fields });
      }
      // An estimate runs high, and the question here is only whether the original has a chance.
      if (run.failure && !fold && window && report.before.tokens / run.job.scale.ratio > window)
        return { refusal: UNAVAILABLE, notices };
      return { ...this.#written(run, incoming, { ...asked, body, limitsKey }), notices };
    } catch (error) {
      // A guess at the provider's limits is no reason to refuse in its place.
      if (isRefusal(error) && !correction && (known?.budget || known?.maxBytes))
        return this.plan(incoming, { budget: undefined, maxBytes: undefined });
      const mayFit = isOpen && (!window || incoming.body.length <= window * MOST_BYTES_A_TOKEN);
      return planAfter(error, mayFit, notices);
    }
  }

  #written(run: Run<JsonObject>, { route, body: bytes }: Incoming, { body, limitsKey, ...asked }: Asked & Read) {
    const { store, summarizer } = this.setup.options;
    const { request, fold, report } = run.result;
    const marked = fold && route.api === "anthropic" ? markNote(request, body, fold.note) : request;
    const written = fold && new TextEncoder().encode(restoreLongNumbers(JSON.stringify(marked)));
    const parts = run.view.flatMap(allParts);
    const images = parts.filter((part) => part.kind === "media" && part.medium === "image").length;
    const hasDocuments = run.job.transcript.messages.some((message) => allParts(message).some(isDocument));
    const summaryModel = asString(summarizer) || asString(asObject(summarizer).model) || undefined;
    const ticket = {
      ...exchangeOf(run, { keepsText: store !== undefined, summarizer: summaryModel }),
      attempt: { ...asked, tokens: report.after.tokens, bytes: (written ?? bytes).length, images, hasDocuments },
      sent: run.sent,
      reach: fold && { covers: reachOf(fold), cuts: [], conversation: fold.conversation },
      limitsKey,
      mayBeCut: route.api === "openai-chat" && !parts.some(({ kind }) => kind === "reasoning"),
    };
    return { body: written, ticket };
  }
}

const isDocument = (part: Part) => part.kind === "media" && part.medium !== "image";

interface Read {
  readonly body: JsonObject;
  readonly limitsKey: string;
}

/** A body that is no history at all. The provider can say best what is wrong with it. */
class Unreadable extends Error {}

async function open({ body, encoding, route }: Incoming, parser: BodyParser, maxBody: number): Promise<Envelope> {
  try {
    const parsed = parser.parse(await decode(body, encoding, maxBody), formatOf(route.api).listKey);
    return openEnvelope(isObject(parsed) ? parsed : null, route.api);
  } catch (error) {
    throw error instanceof KeepfoldError && error.code === "INPUT_TOO_LARGE" ? error : new Unreadable();
  }
}

function planAfter(error: unknown, mayFit: boolean, notices: readonly Notice[]): Plan {
  const saying = (notice: Notice) => ({ notices: [...notices, notice] });
  if (error instanceof Unreadable)
    return saying({ level: "warn", message: "the body holds no history, and goes as it is" });
  const code = error instanceof KeepfoldError ? error.code : undefined;
  const isUnfoldable = code === "INPUT_TOO_LARGE" || code === "INVALID_INPUT";
  if (code && (isRefusal(error) || (isUnfoldable && !mayFit))) {
    const { message } = error as KeepfoldError;
    const refusal = { status: code === "INPUT_TOO_LARGE" ? 413 : 400, code, message } as const;
    return { refusal, ...saying({ level: "warn", message: "refused", fields: { code, why: message } }) };
  }
  return mayFit
    ? saying(failed(error, "so the request goes as it is"))
    : { refusal: UNAVAILABLE, ...saying(failed(error, "and the request cannot fit as it is")) };
}
