import { setTimeout as sleep } from "node:timers/promises";
import { roughCount } from "../tokens/meter.js";
import type { CountTokens } from "../tokens/tokenizer.js";
import type { Allowance } from "./allowance.js";
import { checkReply, failure } from "./check.js";
import { type Piece, printChunk, takeChunk, tokensOf, toPieces } from "./chunk.js";
import type { Model, Reply } from "./model.js";
import type { Pace } from "./pace.js";
import { userPrompt } from "./prompt.js";
import { type CallError, readError } from "./read-error.js";
import type { Spend, SummaryFailure } from "./types.js";

/** What stays the same through all the calls for one summary. */
export interface Run {
  readonly model: Model;
  readonly system: string;
  readonly allowance: Allowance;
  readonly count: CountTokens;
  readonly spend: Spend;
  readonly signal: AbortSignal;
  /** When time is up, by `performance.now()`. */
  readonly deadline: number;
  readonly pace: Pace;
}

const BACKOFF_MS = [250, 1000, 4000];
const TOO_LARGE = new Set(["overflow", "ceiling", "bytes", "output-limit"]);
/** No server has a smaller window. One that cuts a prompt to fit keeps at least half a window of it. */
const SMALLEST_SERVED = 2048;

/** Folds the pieces into the summary a chunk at a time. If any chunk fails all do, since a gap would go unseen. */
export async function rollSummary(
  run: Run,
  pieces: readonly Piece[],
  previous: string | undefined,
): Promise<{ ok: true; text: string } | SummaryFailure> {
  const { allowance, count, pace, signal } = run;
  let [rest, summary] = [pieces, previous];
  let complaint: string | undefined;
  let waits = 0;
  let noRoom = "the summary model's window leaves no room for the history";

  while (rest.length > 0) {
    await pace();
    const { cap, input } = allowance;
    // One that was written for a larger window is read like the history, in chunks.
    if (summary && count(summary) > Math.max(cap, input / 3)) {
      rest = [...(await toPieces({ label: "earlier summary", text: summary }, count, pace)), ...rest];
      summary = undefined;
    }
    const framing = count(run.system) + count(userPrompt({ summary, history: "", cap, complaint }));
    const chunk = takeChunk(rest, input - framing);
    if (chunk.length === 0) return failure("error", noRoom);
    const history = printChunk(chunk);
    const sent = framing + tokensOf(chunk);
    const reply = await call(run, userPrompt({ summary, history, cap, complaint }), sent);

    if ("kind" in reply) {
      if (TOO_LARGE.has(reply.kind) && allowance.shrink(reply, sent)) {
        noRoom = reply.detail;
        continue;
      }
      const backoff = reply.kind === "throttle" || reply.kind === "transient" ? BACKOFF_MS[waits++] : undefined;
      const wait = backoff && (reply.retryAfterMs ?? backoff * (1 + Math.random() / 4));
      if (wait === undefined || performance.now() + wait > run.deadline) return failure("error", reply.detail);
      await sleep(Math.max(0, wait), undefined, { signal });
      continue;
    }
    const checked = checkReply(reply, { cap, count, source: `${summary ?? ""}\n${history}` });
    if (checked.ok) [rest, summary, complaint, waits] = [rest.slice(chunk.length), checked.text, undefined, 0];
    else if (complaint) return checked;
    else complaint = checked.detail;
  }
  return { ok: true, text: summary ?? "" };
}

async function call(run: Run, prompt: string, sent: number): Promise<Reply | CallError> {
  const { model, system, allowance, spend, signal } = run;
  spend.calls++;
  let reply: Reply;
  try {
    reply = await model.call({ system, prompt, maxTokens: allowance.output, signal });
  } catch (thrown) {
    signal.throwIfAborted();
    const error = readError(thrown);
    return error.brokeOff ? { text: "", finishReason: "the stream broke off" } : error;
  }
  signal.throwIfAborted();
  const read = reply.inputTokens || sent;
  spend.inputTokens += read;
  spend.outputTokens += reply.outputTokens || run.count(reply.text);

  // The only sign of a silent cut is a count far below ours.
  const wasCut = model.mayTruncate && read >= SMALLEST_SERVED / 2 && read < Math.min(sent, roughCount(prompt)) * 0.55;
  if (!wasCut) return reply;
  const detail = `the server read only ${read} of about ${sent} tokens`;
  return { kind: "overflow", limit: Math.max(read, SMALLEST_SERVED), detail };
}
